{{- if .Values.podMonitor.enabled }}
# SPDX-License-Identifier: GPL-2.0-only
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "ifs.metadata" (list . .Values.podMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "ifs.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      # A series names the pod that it is about, not the agent's.
      honorLabels: true
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
{{- end }}
