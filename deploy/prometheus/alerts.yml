# Every alert is per job, and one job is one deployment.
groups:
  - name: perchcast
    rules:
      # A process that is gone reports no trouble, so the other alerts would stay quiet.
      - alert: PerchcastDown
        expr: |
          max by (job) (present_over_time(perchcast_transcripts_total[1d]))
            unless on (job) perchcast_transcripts_total
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The tree writer of {{ $labels.job }} no longer answers.
          runbook_url: docs/monitoring.md#perchcastdown

      - alert: PerchcastNoLeader
        expr: max by (job) (perchcast_writer_leading) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No writer of {{ $labels.job }} leads.
          runbook_url: docs/monitoring.md#perchcastnoleader

      - alert: PerchcastStandbyBehind
        expr: max by (job) (perchcast_state_age_seconds unless perchcast_writer_leading == 1) > 120
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A standby of {{ $labels.job }} does not keep up with the journal.
          runbook_url: docs/monitoring.md#perchcaststandbybehind

      # Without Kafka, lag and stalls cannot be measured.
      - alert: PerchcastKafkaUnreachable
        expr: min by (job) (perchcast_kafka_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A process of {{ $labels.job }} cannot reach Kafka.
          runbook_url: docs/monitoring.md#perchcastkafkaunreachable

      - alert: PerchcastStalled
        expr: max by (job, stage) (perchcast_stalled_seconds) > 300
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The {{ $labels.stage }} stage of {{ $labels.job }} has messages waiting and commits none.
          runbook_url: docs/monitoring.md#perchcaststalled

      # A backlog that shrinks, such as an archive being loaded, needs nobody.
      - alert: PerchcastLagging
        expr: |
          max by (job, stage) (perchcast_lag_messages) > 100
            and max by (job, stage) (deriv(perchcast_lag_messages[10m])) >= 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.stage }} stage of {{ $labels.job }} is behind and not catching up.
          runbook_url: docs/monitoring.md#perchcastlagging

      # The count keeps one bad message on a quiet night from paging anybody.
      - alert: PerchcastRejecting
        expr: |
          sum by (job, reason) (increase(perchcast_rejections_total[30m])) >= 5
            > on (job) group_left () 0.05 * (
              sum by (job) (increase(perchcast_rejections_total[30m]))
              + sum by (job) (increase(perchcast_transcripts_total[30m]))
            )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Over 5% of the input of {{ $labels.job }} is rejected as {{ $labels.reason }}.
          runbook_url: docs/monitoring.md#perchcastrejecting

      - alert: PerchcastNearBudget
        expr: max by (job) (perchcast_tree_leaves / perchcast_tree_capacity_leaves) > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The tree of {{ $labels.job }} has used {{ $value | humanizePercentage }} of its budget.
          runbook_url: docs/monitoring.md#perchcastnearbudget

      # A checkpoint, an upgrade and a backup each need room for a copy of the state. A trend needs an hour.
      - alert: PerchcastDiskFilling
        expr: |
          min by (job) (predict_linear(perchcast_disk_free_bytes[1d], 7 * 86400))
            < max by (job) (perchcast_state_bytes)
            and on (job) perchcast_disk_free_bytes offset 1h
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Within a week, the disk of {{ $labels.job }} will have no room for a copy of its state.
          runbook_url: docs/monitoring.md#perchcastdiskfilling

      - alert: PerchcastReclusteringFailing
        expr: max by (job) (perchcast_reclustering_consecutive_failures) >= 2
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The last {{ $value }} re-clusterings of {{ $labels.job }} failed.
          runbook_url: docs/monitoring.md#perchcastreclusteringfailing

      # A snapshot is tried every five minutes, so this is six misses.
      - alert: PerchcastSnapshotStale
        expr: time() - max by (job) (perchcast_snapshot_timestamp_seconds) > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The snapshot of {{ $labels.job }} is more than 30 minutes old.
          runbook_url: docs/monitoring.md#perchcastsnapshotstale

      # A source has a usual pause only once it has sent for a day, so an imported archive raises nothing.
      - alert: PerchcastSourceSilent
        expr: |
          time() - max by (job, source) (perchcast_source_heard_timestamp_seconds) > 1800
            > 2 * max by (job, source) (perchcast_source_usual_pause_seconds)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The source {{ $labels.source }} of {{ $labels.job }} has been silent for {{ $value | humanizeDuration }}.
          runbook_url: docs/monitoring.md#perchcastsourcesilent

      # In these three, the count keeps one odd interview from paging anybody.
      - alert: PerchcastSourceGarbled
        expr: |
          sum by (job, source) (increase(perchcast_source_messages_total{kind="garbled"}[30m])) >= 3
            > 0.5 * sum by (job, source) (increase(perchcast_source_messages_total[30m]))
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Most messages from the source {{ $labels.source }} of {{ $labels.job }} are in no language.
          runbook_url: docs/monitoring.md#perchcastsourcegarbled

      - alert: PerchcastSourceForeign
        expr: |
          sum by (job, source) (increase(perchcast_source_messages_total{kind="foreign"}[30m])) >= 3
            > 0.5 * sum by (job, source) (increase(perchcast_source_messages_total[30m]))
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Most messages from the source {{ $labels.source }} of {{ $labels.job }} are in a language that is not served.
          runbook_url: docs/monitoring.md#perchcastsourceforeign

      - alert: PerchcastSourceRejected
        expr: |
          sum by (job, source) (increase(perchcast_source_messages_total{kind="rejected"}[30m])) >= 3
            > 0.5 * sum by (job, source) (increase(perchcast_source_messages_total[30m]))
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Most messages from the source {{ $labels.source }} of {{ $labels.job }} are rejected.
          runbook_url: docs/monitoring.md#perchcastsourcerejected
