# The page and its API, which every tree writer serves, leading or not.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "perchcast.name" . }}
  labels: {{- include "perchcast.labels" . | nindent 4 }}
spec:
  # A lone writer serves the page also while it starts. Of several, only those that have caught up do.
  publishNotReadyAddresses: {{ eq (int .Values.tree.replicas) 1 }}
  selector:
    {{- include "perchcast.selector" . | nindent 4 }}
    app.kubernetes.io/component: tree
  ports:
    - { name: http, port: 8642, targetPort: http }
