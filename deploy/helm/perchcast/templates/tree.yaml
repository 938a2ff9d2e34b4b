{{- if hasKey .Values.tree "replicas" }}
{{- fail "tree.replicas cannot be set: a second writer would fence the first. Raise embed.replicas instead." }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "perchcast.name" . }}-tree
  labels: {{- include "perchcast.labels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ include "perchcast.name" . }}
  {{- include "perchcast.pods" (list . "tree") | nindent 2 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.tree.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.tree.storage.size }}
