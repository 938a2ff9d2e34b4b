# promtool test rules alerts.test.yml
# In each test the job `sick` must alert, and the jobs beside it, which come close, must not.
rule_files: [alerts.yml]

tests:
  - name: a healthy deployment raises nothing
    interval: 1m
    input_series:
      - { series: 'perchcast_kafka_up{job="well"}', values: 1x120 }
      - { series: 'perchcast_transcripts_total{job="well"}', values: 0+50x120 }
      - { series: 'perchcast_rejections_total{job="well", reason="broken_json"}', values: 0x120 }
      - { series: 'perchcast_stalled_seconds{job="well", stage="tree"}', values: 2x120 }
      - { series: 'perchcast_lag_messages{job="well", stage="tree"}', values: 3x120 }
      - { series: 'perchcast_tree_leaves{job="well"}', values: 100+1x120 }
      - { series: 'perchcast_tree_capacity_leaves{job="well"}', values: 1000x120 }
      - { series: 'perchcast_reclustering_consecutive_failures{job="well"}', values: 0x120 }
      - { series: 'perchcast_snapshot_timestamp_seconds{job="well"}', values: 0+60x120 }
    promql_expr_test:
      - { expr: "count_over_time(ALERTS[2h])", eval_time: 2h, exp_samples: [] }

  - name: a writer that vanishes alerts, and one that is replaced does not
    interval: 1m
    input_series:
      - { series: 'perchcast_transcripts_total{job="sick"}', values: 0x5 stale }
      - { series: 'perchcast_transcripts_total{job="replaced", instance="old"}', values: 0x5 stale }
      - { series: 'perchcast_transcripts_total{job="replaced", instance="new"}', values: _x8 0x20 }
    alert_rule_test:
      - { alertname: PerchcastDown, eval_time: 9m, exp_alerts: [] }
      - alertname: PerchcastDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: sick, severity: critical }
            exp_annotations:
              summary: The tree writer of sick no longer answers.
              runbook_url: docs/monitoring.md#perchcastdown

  - name: no leader and a stale standby alert, and a takeover does not
    interval: 1m
    input_series:
      - { series: 'perchcast_writer_leading{job="sick", instance="a"}', values: 0x20 }
      - { series: 'perchcast_state_age_seconds{job="sick", instance="a"}', values: 0+60x20 }
      - { series: 'perchcast_writer_leading{job="well", instance="a"}', values: 1x4 0x15 }
      - { series: 'perchcast_writer_leading{job="well", instance="b"}', values: 0x5 1x14 }
      - { series: 'perchcast_state_age_seconds{job="well", instance="a"}', values: 0x4 60 130 0x13 }
    alert_rule_test:
      - alertname: PerchcastNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: sick, severity: critical }
            exp_annotations:
              summary: No writer of sick leads.
              runbook_url: docs/monitoring.md#perchcastnoleader
      - alertname: PerchcastStandbyBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: sick, severity: warning }
            exp_annotations:
              summary: A standby of sick does not keep up with the journal.
              runbook_url: docs/monitoring.md#perchcaststandbybehind

  - name: one process without Kafka alerts, and a broker's restart does not
    interval: 1m
    input_series:
      - { series: 'perchcast_kafka_up{job="sick", instance="a"}', values: 1x10 }
      - { series: 'perchcast_kafka_up{job="sick", instance="b"}', values: 0x10 }
      - { series: 'perchcast_kafka_up{job="brief"}', values: 1x7 0x2 }
    alert_rule_test:
      - alertname: PerchcastKafkaUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: sick, severity: critical }
            exp_annotations:
              summary: A process of sick cannot reach Kafka.
              runbook_url: docs/monitoring.md#perchcastkafkaunreachable

  - name: a stall alerts once however many processes report it, and a slow batch does not
    interval: 1m
    input_series:
      - { series: 'perchcast_stalled_seconds{job="sick", stage="tree", instance="a"}', values: 0+60x10 }
      - { series: 'perchcast_stalled_seconds{job="sick", stage="tree", instance="b"}', values: 0+60x10 }
      - { series: 'perchcast_stalled_seconds{job="slow", stage="embed"}', values: 0x5 60+60x4 }
    alert_rule_test:
      - alertname: PerchcastStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: sick, stage: tree, severity: critical }
            exp_annotations:
              summary: The tree stage of sick has messages waiting and commits none.
              runbook_url: docs/monitoring.md#perchcaststalled

  - name: a growing backlog alerts, and a shrinking or small one does not
    interval: 1m
    input_series:
      - { series: 'perchcast_lag_messages{job="sick", stage="embed"}', values: 0+50x30 }
      - { series: 'perchcast_lag_messages{job="archive", stage="embed"}', values: 0 90000-500x30 }
      - { series: 'perchcast_lag_messages{job="small", stage="embed"}', values: 0+3x30 }
    alert_rule_test:
      - alertname: PerchcastLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: sick, stage: embed, severity: warning }
            exp_annotations:
              summary: The embed stage of sick is behind and not catching up.
              runbook_url: docs/monitoring.md#perchcastlagging

  - name: rejecting everything alerts, and a small share or a single message does not
    interval: 1m
    input_series:
      - { series: 'perchcast_rejections_total{job="sick", reason="broken_json"}', values: 0+2x40 }
      - { series: 'perchcast_rejections_total{job="sick", reason="too_large"}', values: 0x40 }
      - { series: 'perchcast_transcripts_total{job="sick"}', values: 0x40 }
      - { series: 'perchcast_rejections_total{job="busy", reason="broken_json"}', values: 0+2x40 }
      - { series: 'perchcast_transcripts_total{job="busy"}', values: 0+50x40 }
      - { series: 'perchcast_rejections_total{job="quiet", reason="broken_json"}', values: 0x20 1x20 }
      - { series: 'perchcast_transcripts_total{job="quiet"}', values: 0x40 }
    alert_rule_test:
      - alertname: PerchcastRejecting
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: sick, reason: broken_json, severity: warning }
            exp_annotations:
              summary: Over 5% of the input of sick is rejected as broken_json.
              runbook_url: docs/monitoring.md#perchcastrejecting

  - name: a tree past nine tenths of its budget alerts
    interval: 1m
    input_series:
      - { series: 'perchcast_tree_leaves{job="sick"}', values: 920x15 }
      - { series: 'perchcast_tree_capacity_leaves{job="sick"}', values: 1000x15 }
      - { series: 'perchcast_tree_leaves{job="roomy"}', values: 920x15 }
      - { series: 'perchcast_tree_capacity_leaves{job="roomy"}', values: 1100x15 }
    alert_rule_test:
      - alertname: PerchcastNearBudget
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: sick, severity: warning }
            exp_annotations:
              summary: The tree of sick has used 92% of its budget.
              runbook_url: docs/monitoring.md#perchcastnearbudget

  - name: two failed re-clusterings in a row alert until one succeeds
    interval: 1m
    input_series:
      - { series: 'perchcast_reclustering_consecutive_failures{job="sick"}', values: 0 1 2x5 0x5 }
      - { series: 'perchcast_reclustering_consecutive_failures{job="once"}', values: 0 1x10 }
    alert_rule_test:
      - alertname: PerchcastReclusteringFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: sick, severity: warning }
            exp_annotations:
              summary: The last 2 re-clusterings of sick failed.
              runbook_url: docs/monitoring.md#perchcastreclusteringfailing
      - { alertname: PerchcastReclusteringFailing, eval_time: 10m, exp_alerts: [] }

  - name: a snapshot that is no longer renewed alerts
    interval: 5m
    input_series:
      - { series: 'perchcast_snapshot_timestamp_seconds{job="sick"}', values: 0 300x10 }
      - { series: 'perchcast_snapshot_timestamp_seconds{job="late"}', values: 0+300x5 1500x5 }
    alert_rule_test:
      - alertname: PerchcastSnapshotStale
        eval_time: 45m
        exp_alerts:
          - exp_labels: { job: sick, severity: warning }
            exp_annotations:
              summary: The snapshot of sick is more than 30 minutes old.
              runbook_url: docs/monitoring.md#perchcastsnapshotstale

  - name: a rolling channel that stops alerts, and a daily programme between editions or an archive does not
    interval: 1m
    input_series:
      - { series: 'perchcast_source_heard_timestamp_seconds{job="sick", source="rolling"}', values: 0+60x10 600x60 }
      - { series: 'perchcast_source_usual_pause_seconds{job="sick", source="rolling"}', values: 400x70 }
      - { series: 'perchcast_source_heard_timestamp_seconds{job="sick", source="daily"}', values: 0x70 }
      - { series: 'perchcast_source_usual_pause_seconds{job="sick", source="daily"}', values: 86400x70 }
      - { series: 'perchcast_source_heard_timestamp_seconds{job="sick", source="archive"}', values: 0x70 }
      - { series: 'perchcast_source_heard_timestamp_seconds{job="well", source="rolling"}', values: 0+60x70 }
      - { series: 'perchcast_source_usual_pause_seconds{job="well", source="rolling"}', values: 400x70 }
    alert_rule_test:
      - { alertname: PerchcastSourceSilent, eval_time: 44m, exp_alerts: [] }
      - alertname: PerchcastSourceSilent
        eval_time: 50m
        exp_alerts:
          - exp_labels: { job: sick, source: rolling, severity: warning }
            exp_annotations:
              summary: The source rolling of sick has been silent for 40m 0s.
              runbook_url: docs/monitoring.md#perchcastsourcesilent

  - name: a disk that fills alerts days ahead, and one with months of room does not
    interval: 1m
    input_series:
      - { series: 'perchcast_disk_free_bytes{job="sick"}', values: 9000000-1000x130 }
      - { series: 'perchcast_state_bytes{job="sick"}', values: 1000000x130 }
      - { series: 'perchcast_disk_free_bytes{job="well"}', values: 9000000-50x130 }
      - { series: 'perchcast_state_bytes{job="well"}', values: 1000000x130 }
    alert_rule_test:
      - alertname: PerchcastDiskFilling
        eval_time: 125m
        exp_alerts:
          - exp_labels: { job: sick, severity: warning }
            exp_annotations:
              summary: Within a week, the disk of sick will have no room for a copy of its state.
              runbook_url: docs/monitoring.md#perchcastdiskfilling

  - name: a source that turns bad is named, and one with a few odd messages is not
    interval: 1m
    input_series:
      - { series: 'perchcast_source_messages_total{job="sick", source="garbled", kind="served"}', values: 0+1x10 10x40 }
      - { series: 'perchcast_source_messages_total{job="sick", source="garbled", kind="garbled"}', values: 0x10 0+1x40 }
      - { series: 'perchcast_source_messages_total{job="sick", source="well", kind="garbled"}', values: 0+0.2x50 }
      - { series: 'perchcast_source_messages_total{job="sick", source="foreign", kind="served"}', values: 0+1x10 10x40 }
      - { series: 'perchcast_source_messages_total{job="sick", source="foreign", kind="foreign"}', values: 0x10 0+1x40 }
      - { series: 'perchcast_source_messages_total{job="sick", source="well", kind="foreign"}', values: 0+0.2x50 }
      - { series: 'perchcast_source_messages_total{job="sick", source="rejected", kind="served"}', values: 0+1x10 10x40 }
      - { series: 'perchcast_source_messages_total{job="sick", source="rejected", kind="rejected"}', values: 0x10 0+1x40 }
      - { series: 'perchcast_source_messages_total{job="sick", source="well", kind="rejected"}', values: 0+0.2x50 }
      - { series: 'perchcast_source_messages_total{job="sick", source="well", kind="served"}', values: 0+1x50 }
    alert_rule_test:
      - alertname: PerchcastSourceGarbled
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: sick, source: garbled, severity: warning }
            exp_annotations:
              summary: Most messages from the source garbled of sick are in no language.
              runbook_url: docs/monitoring.md#perchcastsourcegarbled
      - alertname: PerchcastSourceForeign
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: sick, source: foreign, severity: warning }
            exp_annotations:
              summary: Most messages from the source foreign of sick are in a language that is not served.
              runbook_url: docs/monitoring.md#perchcastsourceforeign
      - alertname: PerchcastSourceRejected
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: sick, source: rejected, severity: warning }
            exp_annotations:
              summary: Most messages from the source rejected of sick are rejected.
              runbook_url: docs/monitoring.md#perchcastsourcerejected
