{{- $monitoring := .Values.monitoring }}
{{- $labels := merge (include "perchcast.labels" . | fromYaml) $monitoring.labels }}
{{- if $monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "perchcast.name" . }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "perchcast.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      path: /metrics
      authorization: # with the token, the writer's metrics have the headlines
        credentials: { name: {{ required "monitoring.podMonitor needs page.existingSecret" .Values.page.existingSecret | quote }}, key: token }
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "perchcast.name" . }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yml" | replace "docs/monitoring.md" $monitoring.runbookUrl | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "perchcast.name" . }}-dashboards
  labels:
    {{- toYaml $labels | nindent 4 }}
    grafana_dashboard: "1"
data:
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  perchcast-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
