{{/* SPDX-License-Identifier: GPL-2.0-only */}}

{{/* kubectl-ifs finds the agents by the first of these. */}}
{{- define "ifs.selector" -}}
app.kubernetes.io/name: ifs
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the chart's context and more labels. */}}
{{- define "ifs.metadata" -}}
{{- $chart := first . -}}
metadata:
  name: {{ $chart.Release.Name | quote }}
  namespace: {{ $chart.Release.Namespace | quote }}
  labels:
    {{- include "ifs.selector" $chart | nindent 4 }}
    app.kubernetes.io/version: {{ $chart.Chart.AppVersion | quote }}
    {{- with last . }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
