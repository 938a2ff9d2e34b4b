# One machine: Kafka, Perchcast, Prometheus and Grafana. See docs/deployment.md.
name: perchcast

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A client is sent on to the advertised address, which differs inside and outside Compose.
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      # The defaults need three nodes, and transactions would never start.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 30s
      start_period: 2m

  perchcast: &perchcast
    build: ..
    image: perchcast
    pull_policy: build # no such image is published
    restart: unless-stopped
    stop_grace_period: 30s
    init: true
    read_only: true
    cap_drop: [ALL]
    tmpfs: [/tmp]
    ports: ["127.0.0.1:8642:8642"]
    networks: { default: { aliases: [perchcast.invalid] } } # see prometheus/prometheus.yml
    volumes: ["perchcast:/data"]
    env_file:
      - { path: perchcast.env, required: false }
    environment:
      PERCHCAST_BROKERS: kafka:19092
      PERCHCAST_STANDBY: ${PERCHCAST_STANDBY:-false}
      PERCHCAST_HTTP_TOKEN: ${PERCHCAST_HTTP_TOKEN:?put it in deploy/.env; `openssl rand -hex 16` makes one}
      PERCHCAST_HTTP_EDIT_TOKEN: ${PERCHCAST_HTTP_EDIT_TOKEN:-} # put one in deploy/.env to allow edits on the page
    depends_on:
      kafka: { condition: service_healthy }

  # With PERCHCAST_STANDBY=true and COMPOSE_PROFILES=standby in deploy/.env, a second writer stands by.
  standby:
    <<: *perchcast
    image: perchcast-standby # two builds of one tag can collide
    profiles: [standby]
    networks: { default: { aliases: [standby.invalid] } }
    command: [serve, --standby]
    ports: ["127.0.0.1:8643:8642"]
    volumes: ["standby:/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    secrets: [perchcast-token] # with it, /metrics has the headlines

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put it in deploy/.env; `openssl rand -hex 16` makes one}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/newsroom.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    depends_on: [prometheus]

secrets:
  perchcast-token: { environment: PERCHCAST_HTTP_TOKEN }

volumes:
  kafka:
  perchcast:
  standby:
  prometheus:
  grafana:
