# SPDX-License-Identifier: GPL-2.0-only
apiVersion: apps/v1
kind: DaemonSet
{{ include "ifs.metadata" (list . dict) }}
spec:
  selector:
    matchLabels:
      {{- include "ifs.selector" . | nindent 6 }}
  # A history has one writer, so the old agent must go before the new one comes.
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        {{- include "ifs.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        {{- $arch := empty .Values.image.arch | ternary dict (dict "kubernetes.io/arch" .Values.image.arch) }}
        {{- merge dict .Values.nodeSelector $arch | toYaml | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "tolerations" }}
      {{- with get $.Values $key }}
      {{- toYaml (dict $key .) | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: ifstool
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - export
            - --listen=[::]:9743
            - --history=/var/lib/ifstool
            - {{ print "--keep=" .Values.history.keep | quote }}
            - {{ print "--max-size=" .Values.history.maxSize | quote }}
            # All but netp, which would see only this pod's network.
            - --metrics=nets,blk,mbw,llcmr,llcocc,cpu
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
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
            {{- toYaml .Values.resources | nindent 12 }}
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
              {{- if semverCompare ">=1.31-0" .Capabilities.KubeVersion.Version }}
              # On cgroup v1, each hierarchy is a mount of its own.
              recursiveReadOnly: IfPossible
              {{- end }}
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
          hostPath: {path: {{ .Values.history.hostPath | quote }}, type: DirectoryOrCreate}
