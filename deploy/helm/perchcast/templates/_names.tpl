{{/* Short enough for the suffixes that Kubernetes adds to a StatefulSet's name. */}}
{{- define "perchcast.name" -}}
{{- $name := ternary .Release.Name (printf "%s-perchcast" .Release.Name) (contains "perchcast" .Release.Name) -}}
{{- $name | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{- define "perchcast.selector" -}}
app.kubernetes.io/name: perchcast
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "perchcast.labels" -}}
{{ include "perchcast.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
