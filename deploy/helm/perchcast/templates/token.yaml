{{- if not .Values.page.existingSecret }}
{{- $name := include "perchcast.tokenSecret" . }}
{{- /* An upgrade keeps the token that the first install made. */}}
{{- $before := dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace $name) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "perchcast.labels" . | nindent 4 }}
data:
  token: {{ $before | default (randAlphaNum 32 | b64enc) }}
{{- end }}
