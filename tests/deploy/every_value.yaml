# Turns on every part of the chart.
image: { repository: registry.example/perchcast, pullSecrets: [{ name: registry }] }
kafka:
  brokers: a.example:9093,b.example:9093
  securityProtocol: SASL_SSL
  sasl: { existingSecret: kafka-login }
  tls: { caSecret: kafka-ca, clientSecret: kafka-client }
page: { existingSecret: page-token, editSecret: edit-token }
settings: { language: de, recluster-every: 1000000, retention-days: 0.5, stop-word: [tagesschau, guten] }
embed:
  replicas: 2
  autoscaling: { enabled: true, maxReplicas: 6 }
  nodeSelector: { pool: compute }
tree: { storage: { className: fast } }
extraEnv: [{ name: HF_HUB_OFFLINE, value: "1" }]
extraVolumes: [{ name: model, persistentVolumeClaim: { claimName: model } }]
extraVolumeMounts: [{ name: model, mountPath: /model }]
monitoring:
  podMonitor: true
  alerts: true
  dashboards: true
  labels: { release: prometheus }
  runbookUrl: https://wiki.example/monitoring
