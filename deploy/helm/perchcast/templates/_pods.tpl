{{/* The selector and pod template of a role, given as (list . "embed") or (list . "tree"). */}}
{{- define "perchcast.pods" -}}
{{- $root := first . -}}
{{- $role := last . -}}
{{- $values := $root.Values -}}
{{- $own := get $values $role -}}
{{- $secrets := dict "ca" $values.kafka.tls.caSecret "client" $values.kafka.tls.clientSecret -}}
selector:
  matchLabels:
    {{- include "perchcast.selector" $root | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
template:
  metadata:
    labels:
      {{- include "perchcast.labels" $root | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
    annotations: {{- toYaml $values.podAnnotations | nindent 6 }}
  spec:
    automountServiceAccountToken: false
    enableServiceLinks: false # a Service named perchcast would set PERCHCAST_* variables
    securityContext:
      runAsNonRoot: true
      fsGroup: 10001
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile: { type: RuntimeDefault }
    imagePullSecrets: {{- toYaml $values.image.pullSecrets | nindent 6 }}
    {{- toYaml (pick $own "nodeSelector" "tolerations" "affinity") | nindent 4 }}
    containers:
      - name: {{ $role }}
        image: {{ required "set image.repository to where you pushed the image" $values.image.repository }}:{{ $values.image.tag | default $root.Chart.AppVersion }}
        imagePullPolicy: {{ $values.image.pullPolicy }}
        args: [serve, --role, {{ $role }}{{ if and (eq $role "tree") (gt (int $own.replicas) 1) }}, --standby{{ end }}]
        env: {{- include "perchcast.environment" . | nindent 10 }}
        ports:
          - { name: http, containerPort: {{ get $values.settings "http-port" | default 8642 | int }} }
        # The first start fetches and converts the model.
        startupProbe:
          httpGet: { path: /healthz, port: http }
          periodSeconds: 5
          timeoutSeconds: 5
          failureThreshold: 180
        livenessProbe:
          httpGet: { path: /healthz, port: http }
          periodSeconds: 20
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: { path: "/readyz{{ if and (eq $role "tree") (gt (int $own.replicas) 1) }}?page{{ end }}", port: http }
          timeoutSeconds: 5
        resources: {{- toYaml $own.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: { drop: [ALL] }
        volumeMounts:
          - { name: data, mountPath: /data }
          - { name: tmp, mountPath: /tmp }
          {{- range $name, $secret := $secrets }}
          {{- if $secret }}
          - { name: kafka-{{ $name }}, mountPath: /etc/kafka/{{ $name }}, readOnly: true }
          {{- end }}
          {{- end }}
          {{- with $values.extraVolumeMounts }}
          {{- toYaml . | nindent 10 }}
          {{- end }}
    volumes:
      - { name: tmp, emptyDir: {} }
      {{- if eq $role "embed" }}
      - { name: data, emptyDir: {} }
      {{- end }}
      {{- range $name, $secret := $secrets }}
      {{- if $secret }}
      - { name: kafka-{{ $name }}, secret: { secretName: {{ quote $secret }} } }
      {{- end }}
      {{- end }}
      {{- with $values.extraVolumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
{{- end }}
