{{- if .Values.dashboard.enabled }}
# SPDX-License-Identifier: GPL-2.0-only
apiVersion: v1
kind: ConfigMap
{{ include "ifs.metadata" (list . .Values.dashboard.labels) }}
data:
  {{- (.Files.Glob "files/ifs.dashboard.json").AsConfig | nindent 2 }}
{{- end }}
