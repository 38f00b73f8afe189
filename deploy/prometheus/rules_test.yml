# promtool test rules rules_test.yml. Each case is healthy at first, and then goes wrong.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'rumorwatch_detection_latency_seconds_bucket{job="rumorwatch", le="1"}'
        values: 0+100x20 2000x20
      - series: 'rumorwatch_detection_latency_seconds_bucket{job="rumorwatch", le="30"}'
        values: 0+100x41
      - series: 'rumorwatch_detection_latency_seconds_bucket{job="rumorwatch", le="+Inf"}'
        values: 0+100x41
    alert_rule_test:
      - {alertname: RumorwatchSlowDetection, eval_time: 20m, exp_alerts: []}
      - alertname: RumorwatchSlowDetection
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: "rumorwatch", severity: "warning"}
            exp_annotations:
              summary: The slowest 1% of alerts take over 5 seconds.
              action: See which topic lags. Add scorers if it is the requests, and otherwise graph workers.

  - interval: 1m
    input_series:
      - series: 'rumorwatch_lag_records{job="rumorwatch", topic="tweets.raw"}'
        values: 9000-100x20 7000+900x25
    alert_rule_test:
      - {alertname: RumorwatchLagGrowing, eval_time: 20m, exp_alerts: []}
      - alertname: RumorwatchLagGrowing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: "rumorwatch", topic: "tweets.raw", severity: "warning"}
            exp_annotations:
              summary: Workers are falling behind on tweets.raw.
              action: Add workers of the role that reads it, before its records pass retention.

  - interval: 1m
    input_series:
      - series: 'rumorwatch_stalled_seconds{job="rumorwatch", instance="a"}'
        values: 1x10 60+60x10
      - series: 'up{job="rumorwatch", instance="b"}'
        values: 1x10 0x10
    alert_rule_test:
      - {alertname: RumorwatchWorkerStalled, eval_time: 10m, exp_alerts: []}
      - alertname: RumorwatchWorkerStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: "rumorwatch", instance: "a", severity: "critical"}
            exp_annotations:
              summary: a is down, or has done nothing for minutes.
              action: Read its /healthz and the last line of its log, which name the cause. Then restart it.
          - exp_labels: {job: "rumorwatch", instance: "b", severity: "critical"}
            exp_annotations:
              summary: b is down, or has done nothing for minutes.
              action: Read its /healthz and the last line of its log, which name the cause. Then restart it.

  - interval: 1m
    input_series:
      - series: 'rumorwatch_posts_total{job="rumorwatch"}'
        values: 0+100x30
      - series: 'rumorwatch_model_info{job="rumorwatch"}'
        values: 1x15 stale
    alert_rule_test:
      - {alertname: RumorwatchNoScorer, eval_time: 15m, exp_alerts: []}
      - alertname: RumorwatchNoScorer
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: "rumorwatch", severity: "critical"}
            exp_annotations:
              summary: No scorer is running, so no alert goes out.
              action: Start a worker with --role score. Requests wait for it for 7 days.

  - interval: 1m
    input_series:
      - series: 'rumorwatch_posts_total{job="rumorwatch"}'
        values: 0+1000x40
      - series: 'rumorwatch_rejects_total{job="rumorwatch"}'
        values: 0+1x20 20+100x20
    alert_rule_test:
      - {alertname: RumorwatchRejecting, eval_time: 20m, exp_alerts: []}
      - alertname: RumorwatchRejecting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: "rumorwatch", severity: "warning"}
            exp_annotations:
              summary: More than one record is rejected for each hundred posts.
              action: Read the rejects topic for the reason and offset, and mend the producer.

  - interval: 1m
    input_series:
      - series: 'rumorwatch_verdicts_total{job="rumorwatch", trigger="final", verdict="non-rumor"}'
        values: 0+90x300
      - series: 'rumorwatch_verdicts_total{job="rumorwatch", trigger="final", verdict="false"}'
        values: 0+10x200 2000+200x100
    alert_rule_test:
      - {alertname: RumorwatchVerdictMixDrifting, eval_time: 200m, exp_alerts: []}
      - alertname: RumorwatchVerdictMixDrifting
        eval_time: 290m
        exp_alerts:
          - exp_labels: {job: "rumorwatch", verdict: "false", severity: "warning"}
            exp_annotations:
              summary: The share of false verdicts is 20 points from the last day's.
              action: Look for a new model, a changed feed or language, or one large story. Review a sample.
          - exp_labels: {job: "rumorwatch", verdict: "non-rumor", severity: "warning"}
            exp_annotations:
              summary: The share of non-rumor verdicts is 20 points from the last day's.
              action: Look for a new model, a changed feed or language, or one large story. Review a sample.
