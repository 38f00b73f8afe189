# promtool test rules rules_test.yml. Each case is healthy at first, and then goes wrong. It lists
# all that fires, so a rule that fires in another's case fails too. The two roles are scraped under
# different jobs, and neither is called rumorwatch.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: all graph workers vanish, and another namespace's do not hide it
    interval: 1m
    input_series:
      - {series: 'rumorwatch_stalled_seconds{namespace="a", job="g"}', values: 1x20 stale}
      - {series: 'rumorwatch_state_bytes{namespace="a", job="g"}', values: 1x20 stale}
      - {series: 'rumorwatch_model_info{namespace="a", job="s"}', values: 1x40}
      - {series: 'rumorwatch_stalled_seconds{namespace="b", job="g"}', values: 1x40}
      - {series: 'rumorwatch_state_bytes{namespace="b", job="g"}', values: 1x40}
      - {series: 'rumorwatch_model_info{namespace="b", job="s"}', values: 1x40}
    promql_expr_test:
      - &quiet
        expr: &firing sum without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchNoGraphWorker", namespace="a"}', value: 1}]

  - name: every worker vanishes
    interval: 1m
    input_series:
      - {series: 'rumorwatch_stalled_seconds{namespace="a", job="g"}', values: 1x20 stale}
      - {series: 'rumorwatch_state_bytes{namespace="a", job="g"}', values: 1x20 stale}
      - {series: 'rumorwatch_model_info{namespace="a", job="s"}', values: 1x20 stale}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RumorwatchNoGraphWorker", namespace="a"}', value: 1}
          - {labels: '{alertname="RumorwatchNoScorer", namespace="a"}', value: 1}

  - name: no worker was ever scraped
    interval: 1m
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RumorwatchNoGraphWorker"}', value: 1}
          - {labels: '{alertname="RumorwatchNoScorer"}', value: 1}

  - name: the scorer never starts
    interval: 1m
    input_series:
      - &graph {series: 'rumorwatch_state_bytes{job="g", place="memory"}', values: 1x300}
      - {series: 'rumorwatch_stalled_seconds{job="g"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchNoScorer"}', value: 1}]

  - name: workers stall, go down and keep restarting, as does a program that is not ours
    interval: 1m
    input_series:
      - *graph
      - &scorer {series: 'rumorwatch_model_info{job="s"}', values: 1x300}
      - {series: 'rumorwatch_stalled_seconds{job="g", instance="a"}', values: 1x20 60+60x20}
      - {series: 'rumorwatch_stalled_seconds{job="g", instance="b"}', values: 1x20 stale}
      - {series: 'up{job="g", instance="b"}', values: 1x20 0x20}
      - {series: 'rumorwatch_stalled_seconds{job="g", instance="c"}', values: 1x40}
      - {series: 'process_start_time_seconds{job="g", instance="c"}', values: 1x5 2x15 3+1x20}
      - {series: 'up{job="g", instance="other"}', values: 0x40}
      - {series: 'process_start_time_seconds{job="g", instance="other"}', values: 1+1x40}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RumorwatchWorkerStalled", instance="a"}', value: 1}
          - {labels: '{alertname="RumorwatchWorkerDown", instance="b"}', value: 1}
          - {labels: '{alertname="RumorwatchWorkerRestarting", instance="c"}', value: 1}

  - name: detection slows
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: 'rumorwatch_detection_latency_seconds_bucket{le="1"}', values: 0+100x20 2000x20}
      - {series: 'rumorwatch_detection_latency_seconds_bucket{le="30"}', values: 0+100x41}
      - {series: 'rumorwatch_detection_latency_seconds_bucket{le="+Inf"}', values: 0+100x41}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchSlowDetection"}', value: 1}]

  - name: a backlog shrinks, and then many posts pile up in few records of mail
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: 'rumorwatch_lag_posts{topic="app-mail"}', values: 90000-1000x20 70000+9000x20}
      - {series: 'rumorwatch_lag_records{topic="app-mail"}', values: 450-5x20 350+20x20}
      - {series: 'rumorwatch_lag_posts{topic="raw"}', values: 0+200x40}
      - {series: 'rumorwatch_lag_records{topic="raw"}', values: 0+200x40}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchLagGrowing", topic="app-mail"}', value: 1}]

  - name: requests pile up
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: 'rumorwatch_lag_records{topic="app-requests"}', values: 9000-100x20 7000+900x20}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchScorersBehind"}', value: 1}]

  - name: one clock is late for a few minutes, and then for good
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: 'rumorwatch_clock_delay_seconds{instance="a"}', values: 1x40}
      - {series: 'rumorwatch_clock_delay_seconds{instance="b"}', values: 1x14 90x5 1 90x20}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchClockBehind"}', value: 1}]

  - name: a short recovery, and then a long one that passes from worker to worker
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: 'rumorwatch_recovering_shards{instance="a"}', values: 0x10 2x9 0 2x9 0x10}
      - {series: 'rumorwatch_recovering_shards{instance="b"}', values: 0x30 2x10}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchSlowRecovery"}', value: 1}]

  - name: state outgrows a disk
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: 'rumorwatch_state_bytes{instance="a", place="disk"}', values: 39e9x20 41e9x20}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RumorwatchStateLarge", instance="a", place="disk"}', value: 1}

  - name: rejects rise
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - {series: rumorwatch_posts_total, values: 0+1000x40}
      - {series: rumorwatch_rejects_total, values: 0+1x20 20+100x20}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="RumorwatchRejecting"}', value: 1}]

  - name: the verdicts drift
    interval: 1m
    input_series:
      - *graph
      - *scorer
      - series: 'rumorwatch_verdicts_total{trigger="final", verdict="non-rumor"}'
        values: 0+90x300
      - series: 'rumorwatch_verdicts_total{trigger="final", verdict="false"}'
        values: 0+10x200 2000+200x100
    promql_expr_test:
      - {expr: *firing, eval_time: 200m, exp_samples: []}
      - expr: *firing
        eval_time: 290m
        exp_samples:
          - {labels: '{alertname="RumorwatchVerdictMixDrifting", verdict="false"}', value: 1}
          - {labels: '{alertname="RumorwatchVerdictMixDrifting", verdict="non-rumor"}', value: 1}
