{{- if .Values.networkPolicy.enabled }}
# SPDX-License-Identifier: GPL-2.0-only
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "ifs.metadata" (list . dict) }}
spec:
  podSelector:
    matchLabels:
      {{- include "ifs.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* To Kubernetes, a rule with no peers would admit everyone. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - ports:
        - port: metrics
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
{{- end }}
