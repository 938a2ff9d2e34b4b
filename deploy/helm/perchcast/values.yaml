image:
  repository: "" # required: build the Dockerfile, and push it where the cluster can pull it
  tag: "" # default: the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # such as [{name: registry}]

kafka:
  brokers: "" # required: HOST:PORT, or several with commas
  securityProtocol: PLAINTEXT # or SSL, SASL_PLAINTEXT, SASL_SSL
  sasl:
    mechanism: SCRAM-SHA-512 # or PLAIN, SCRAM-SHA-256, or OAUTHBEARER with settings.sasl-token-url
    existingSecret: "" # with the keys `username` and `password`: for OAuth, the client's id and secret
  tls:
    caSecret: "" # with the key `ca.crt`, where the system's authorities do not know the brokers
    clientSecret: "" # with the keys `tls.crt` and `tls.key`, where the brokers ask for a certificate

page:
  existingSecret: "" # with the key `token`; without one, a lone writer makes its own, on its volume
  editSecret: "" # with the key `token`, which allows edits on the page; without one, the page only reads

# Options of `perchcast serve`, without their dashes, such as {language: de, tree-mb: 2048}.
settings: {}

embed:
  replicas: 1 # the least, with autoscaling; any beyond the input's partitions stay idle
  autoscaling:
    enabled: false
    maxReplicas: 4
    cpuPercent: 70
  resources:
    requests: { cpu: "1", memory: 2Gi }
    limits: { cpu: "2", memory: 4Gi } # the model starts one thread for each core of this limit
  nodeSelector: {}
  tolerations: []
  affinity: {}

tree:
  replicas: 1 # with more, one leads and the others stand by, each with a volume of its own
  storage:
    size: 20Gi
    className: "" # a block device: SQLite is not safe on a network file system
  resources:
    requests: { cpu: "1", memory: 3Gi }
    limits: { cpu: "2", memory: 6Gi } # raise the memory with settings.tree-mb
  nodeSelector: {}
  tolerations: []
  affinity: {}

# For every pod: a proxy, HF_TOKEN, or a folder that holds the model.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}

monitoring:
  podMonitor: false # this and `alerts` need the Prometheus Operator, and this also page.existingSecret
  alerts: false # this and `dashboards` cover every release, so turn them on in one
  dashboards: false # a ConfigMap for Grafana's sidecar
  labels: {} # what the operator selects by, such as {release: kube-prometheus-stack}
  runbookUrl: docs/monitoring.md # where your people can read that page
