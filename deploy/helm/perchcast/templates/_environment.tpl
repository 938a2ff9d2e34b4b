{{/* A role's variables. Secrets are only ever named, so that none passes through Helm's values. */}}
{{- define "perchcast.environment" -}}
{{- $values := (first .).Values -}}
{{- $kafka := $values.kafka -}}
- name: PERCHCAST_BROKERS
  value: {{ required "set kafka.brokers to HOST:PORT" $kafka.brokers | quote }}
- name: PERCHCAST_SECURITY_PROTOCOL
  value: {{ quote $kafka.securityProtocol }}
{{- if hasPrefix "SASL" $kafka.securityProtocol }}
- name: PERCHCAST_SASL_MECHANISM
  value: {{ quote $kafka.sasl.mechanism }}
{{- if not (hasKey $values.settings "sasl-token-file") }}
{{- $login := required "SASL needs kafka.sasl.existingSecret" $kafka.sasl.existingSecret }}
- name: PERCHCAST_SASL_USERNAME
  valueFrom: { secretKeyRef: { name: {{ quote $login }}, key: username } }
- name: PERCHCAST_SASL_PASSWORD
  valueFrom: { secretKeyRef: { name: {{ quote $login }}, key: password } }
{{- end }}
{{- else if $kafka.sasl.existingSecret }}
{{- fail "kafka.sasl.existingSecret needs kafka.securityProtocol to be SASL_SSL or SASL_PLAINTEXT" }}
{{- end }}
{{- if $kafka.tls.caSecret }}
- name: PERCHCAST_SSL_CA
  value: /etc/kafka/ca/ca.crt
{{- end }}
{{- if $kafka.tls.clientSecret }}
- name: PERCHCAST_SSL_CERT
  value: /etc/kafka/client/tls.crt
- name: PERCHCAST_SSL_KEY
  value: /etc/kafka/client/tls.key
{{- end }}
{{- if and (eq (last .) "tree") (or $values.page.existingSecret (gt (int $values.tree.replicas) 1)) }}
{{- $token := required "several writers need page.existingSecret, to share a token" $values.page.existingSecret }}
- name: PERCHCAST_HTTP_TOKEN
  valueFrom: { secretKeyRef: { name: {{ quote $token }}, key: token } }
{{- end }}
{{- if and $values.page.editSecret (eq (last .) "tree") }}
- name: PERCHCAST_HTTP_EDIT_TOKEN
  valueFrom: { secretKeyRef: { name: {{ quote $values.page.editSecret }}, key: token } }
{{- end }}
{{- range $option, $value := $values.settings }}
- name: PERCHCAST_{{ $option | snakecase | upper }}
  {{- if eq $option "language" }}
  {{- /* YAML reads the code for Norwegian as false. */}}
  value: {{ ternary $value (list $value) (kindIs "slice" $value) | join "," | replace "false" "no" | quote }}
  {{- else if kindIs "slice" $value }}
  value: {{ join " " $value | quote }}
  {{- else }}
  {{- /* Helm would print a large number as 1e+06. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
  {{- end }}
{{- end }}
{{- with $values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
