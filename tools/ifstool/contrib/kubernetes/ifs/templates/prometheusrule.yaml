{{- if .Values.prometheusRule.enabled }}
# SPDX-License-Identifier: GPL-2.0-only
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "ifs.metadata" (list . .Values.prometheusRule.labels) }}
spec:
  {{- .Files.Get "files/ifs.rules.yml" | nindent 2 }}
{{- end }}
