# SPDX-License-Identifier: GPL-2.0-only
# Made by ./render from the chart in ./ifs. Change the image to where yours is.
apiVersion: v1
kind: Namespace
metadata:
  name: ifs
  labels:
    # The agent needs host paths and two capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: "ifs"
  namespace: "ifs"
  labels:
    app.kubernetes.io/name: ifs
    app.kubernetes.io/instance: "ifs"
    app.kubernetes.io/version: "1.0.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ifs
      app.kubernetes.io/instance: "ifs"
  # A history has one writer, so the old agent must go before the new one comes.
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ifs
        app.kubernetes.io/instance: "ifs"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      containers:
        - name: ifstool
          image: "localhost/ifstool:1.0.0"
          imagePullPolicy: IfNotPresent
          args:
            - export
            - --listen=[::]:9743
            - --history=/var/lib/ifstool
            - "--keep=7d"
            - "--max-size=1G"
            # All but netp, which would see only this pod's network.
            - --metrics=nets,blk,mbw,llcmr,llcocc,cpu
          ports:
            - name: metrics
              containerPort: 9743
          # The loop that measures also answers, once the BPF programs are loaded.
          # A probe of /metrics would count as a scraper.
          startupProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /, port: metrics}
            timeoutSeconds: 10
          # Patient, as a node in trouble is when the agent is needed.
          livenessProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 6
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            # No other user gets the capabilities.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: cgroups
              mountPath: /sys/fs/cgroup
              readOnly: true
              # On cgroup v1, each hierarchy is a mount of its own.
              recursiveReadOnly: IfPossible
            - name: pod-names
              mountPath: /var/log/pods
              readOnly: true
            - name: container-names
              mountPath: /var/log/containers
              readOnly: true
            - name: history
              mountPath: /var/lib/ifstool
      volumes:
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pod-names
          hostPath: {path: /var/log/pods}
        - name: container-names
          hostPath: {path: /var/log/containers}
        - name: history
          hostPath: {path: "/var/lib/ifs-agent", type: DirectoryOrCreate}
