# SPDX-License-Identifier: GPL-2.0-only

# Where the nodes find what scripts/image built. The tag defaults to the version.
image:
  repository: localhost/ifstool
  tag: ""
  # Only nodes of this architecture get an agent; "" is all of them.
  arch: amd64
  pullPolicy: IfNotPresent
imagePullSecrets: []

history:
  # On each node. It outlasts the agent, and the release.
  hostPath: /var/lib/ifs-agent
  keep: 7d
  maxSize: 1G

# More options of "ifstool export", such as ["--top=20"].
extraArgs: []

# The request lets the agent run beside a hog. A CPU limit would hold it back
# then. The memory limit also covers what "kubectl ifs" runs.
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 512Mi

tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
priorityClassName: ""
podAnnotations: {}

# These two need the Prometheus operator. The labels are those that it selects.
podMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap, for a Grafana that loads dashboards by label.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# Lets only these peers read the metrics, and the agent reach nothing.
networkPolicy:
  enabled: false
  from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
