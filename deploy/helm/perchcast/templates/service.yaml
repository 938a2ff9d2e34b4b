# The page and its API, which every tree writer serves, leading or not.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "perchcast.name" . }}
  labels: {{- include "perchcast.labels" . | nindent 4 }}
spec:
  publishNotReadyAddresses: true # the page reads the state, and works while the writer waits for Kafka
  selector:
    {{- include "perchcast.selector" . | nindent 4 }}
    app.kubernetes.io/component: tree
  ports:
    - { name: http, port: 8642, targetPort: http }
