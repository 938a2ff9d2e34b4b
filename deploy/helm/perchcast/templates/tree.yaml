{{- $name := printf "%s-tree" (include "perchcast.name" .) }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "perchcast.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.tree.replicas }}
  # With OrderedReady, an upgrade never replaces a failing writer. Kubernetes refuses to change this field,
  # so a StatefulSet that exists keeps its own.
  podManagementPolicy: {{ lookup "apps/v1" "StatefulSet" .Release.Namespace $name | dig "spec" "podManagementPolicy" "Parallel" }}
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
