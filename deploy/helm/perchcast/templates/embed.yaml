{{- $name := printf "%s-embed" (include "perchcast.name" .) }}
{{- $autoscaling := .Values.embed.autoscaling }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "perchcast.labels" . | nindent 4 }}
spec:
  {{- if not $autoscaling.enabled }}
  replicas: {{ .Values.embed.replicas }}
  {{- end }}
  {{- include "perchcast.pods" (list . "embed") | nindent 2 }}
{{- if $autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- include "perchcast.labels" . | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ .Values.embed.replicas }}
  maxReplicas: {{ $autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $autoscaling.cpuPercent }} }
  behavior:
    scaleUp:
      # A new pod is busy converting the model, which must not call for yet more pods.
      stabilizationWindowSeconds: 300
{{- end }}
