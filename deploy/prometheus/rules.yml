groups:
  - name: rumorwatch
    rules:
      - alert: RumorwatchSlowDetection
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(rumorwatch_detection_latency_seconds_bucket[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The slowest 1% of alerts take over 5 seconds.
          action: See which topic lags. Add scorers if it is the requests, and otherwise graph workers.

      - alert: RumorwatchLagGrowing
        expr: |
          sum by (job, topic) (rumorwatch_lag_records) > 1000
          and sum by (job, topic) (deriv(rumorwatch_lag_records[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Workers are falling behind on {{ $labels.topic }}.
          action: Add workers of the role that reads it, before its records pass retention.

      - alert: RumorwatchWorkerStalled
        expr: rumorwatch_stalled_seconds > 120 or up{job="rumorwatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down, or has done nothing for minutes."
          action: Read its /healthz and the last line of its log, which name the cause. Then restart it.

      - alert: RumorwatchNoScorer
        expr: count by (job) (rumorwatch_posts_total) unless count by (job) (rumorwatch_model_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No scorer is running, so no alert goes out.
          action: Start a worker with --role score. Requests wait for it for 7 days.

      - alert: RumorwatchRejecting
        expr: |
          sum by (job) (rate(rumorwatch_rejects_total[10m]))
          > 0.01 * sum by (job) (rate(rumorwatch_posts_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one record is rejected for each hundred posts.
          action: Read the rejects topic for the reason and offset, and mend the producer.

      - record: job_verdict:rumorwatch_finals:increase1h
        expr: sum by (job, verdict) (increase(rumorwatch_verdicts_total{trigger="final"}[1h]))
      - record: job_verdict:rumorwatch_finals:share1h
        expr: |
          job_verdict:rumorwatch_finals:increase1h / on (job) group_left ()
          (sum by (job) (job_verdict:rumorwatch_finals:increase1h) > 100)

      - alert: RumorwatchVerdictMixDrifting
        expr: |
          abs(job_verdict:rumorwatch_finals:share1h
            - avg_over_time(job_verdict:rumorwatch_finals:share1h[1d] offset 1h)) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The share of {{ $labels.verdict }} verdicts is 20 points from the last day's.
          action: Look for a new model, a changed feed or language, or one large story. Review a sample.
