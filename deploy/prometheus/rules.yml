# No rule names a scrape job: a worker is known by what it exports. Every worker has
# rumorwatch_stalled_seconds, a graph worker rumorwatch_state_bytes, and a scorer
# rumorwatch_model_info. Workers with the same `namespace` label, or with none, are one service.
groups:
  - name: rumorwatch-workers
    rules:
      - alert: RumorwatchNoGraphWorker
        # The first half can name the namespace. The second holds if no worker was seen for a day.
        expr: |
          (
            count by (namespace) (last_over_time(rumorwatch_stalled_seconds[1d]))
            unless count by (namespace) (rumorwatch_state_bytes)
          )
          or on () absent(rumorwatch_state_bytes)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus sees no working graph worker, so posts may be going unread.
          action: Check that a worker with --role graph runs, reaches Kafka and is scraped.

      - alert: RumorwatchNoScorer
        expr: |
          (
            count by (namespace) (last_over_time(rumorwatch_stalled_seconds[1d]))
            unless count by (namespace) (rumorwatch_model_info)
          )
          or on () absent(rumorwatch_model_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Prometheus sees no working scorer, so no alert may be going out.
          action: Check that a worker with --role score runs, reaches Kafka and is scraped.

      - alert: RumorwatchWorkerDown
        expr: up == 0 and on (job, instance) last_over_time(rumorwatch_stalled_seconds[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read the last line of its log, which names the cause. Then start it.

      - alert: RumorwatchWorkerStalled
        expr: rumorwatch_stalled_seconds > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A part of {{ $labels.instance }} has done nothing for minutes.
          action: Read its /healthz, which names the part. Then restart it.

      # A worker that keeps failing may never be down for long enough to fire the rules above.
      - alert: RumorwatchWorkerRestarting
        expr: |
          changes(process_start_time_seconds[30m]) >= 3
          and on (job, instance) last_over_time(rumorwatch_stalled_seconds[30m])
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has restarted three times in half an hour."
          action: Read the end of its last log. Look for a full disk, or rules unlike its group's.

  - name: rumorwatch-stream
    rules:
      - alert: RumorwatchSlowDetection
        expr: |
          histogram_quantile(0.99,
            sum by (namespace, le) (rate(rumorwatch_detection_latency_seconds_bucket[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The slowest 1% of alerts take over 5 seconds.
          action: If requests wait, add scorers. If posts wait, add graph workers.

      - alert: RumorwatchLagGrowing
        expr: |
          sum by (namespace, topic) (rumorwatch_lag_posts) > 10000
          and sum by (namespace, topic) (deriv(rumorwatch_lag_posts[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More and more posts wait in {{ $labels.topic }}.
          action: Unless shards are recovering, add graph workers before Kafka drops the posts.

      - alert: RumorwatchScorersBehind
        expr: |
          sum by (namespace) (rumorwatch_lag_records{topic=~".+-requests"}) > 1000
          and sum by (namespace) (deriv(rumorwatch_lag_records{topic=~".+-requests"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More and more cascades wait to be scored.
          action: Add scorers.

      - alert: RumorwatchClockBehind
        expr: max by (namespace) (rumorwatch_clock_delay_seconds) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Deadlines, final alerts and expiry are over a minute late.
          action: Look for waiting posts, a recovering shard, or a producer's open transaction.

      - alert: RumorwatchSlowRecovery
        expr: sum by (namespace) (rumorwatch_recovering_shards) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Graph workers have been reading state for 15 minutes, and new posts wait for it.
          action: Let them finish, and do not rescale. Check that --state-dir outlives a restart.

      # Compaction needs as much room again, and a volume in kubernetes/graph.yaml is 100 GiB.
      - alert: RumorwatchStateLarge
        expr: rumorwatch_state_bytes{place="disk"} > 40e9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds over 40 GB of state, and may fill its disk."
          action: Add graph workers, enlarge their disks, or shorten --retention.

      - alert: RumorwatchRejecting
        expr: |
          sum by (namespace) (rate(rumorwatch_rejects_total[10m]))
          > 0.01 * sum by (namespace) (rate(rumorwatch_posts_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one record is rejected for each hundred posts.
          action: Read the rejects topic for the reason and offset, and mend the producer.

  - name: rumorwatch-model
    rules:
      - record: namespace_verdict:rumorwatch_finals:increase1h
        expr: sum by (namespace, verdict) (increase(rumorwatch_verdicts_total{trigger="final"}[1h]))
      - record: namespace_verdict:rumorwatch_finals:share1h
        expr: |
          namespace_verdict:rumorwatch_finals:increase1h / on (namespace) group_left ()
          (sum by (namespace) (namespace_verdict:rumorwatch_finals:increase1h) > 100)

      - alert: RumorwatchVerdictMixDrifting
        expr: |
          abs(namespace_verdict:rumorwatch_finals:share1h
            - avg_over_time(namespace_verdict:rumorwatch_finals:share1h[1d] offset 1h)) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The share of {{ $labels.verdict }} verdicts is 20 points from the last day's.
          action: Look for a new model, a changed feed or language, or one large story. Review a sample.
