# For prometheus-adapter: serves what the autoscalers in kubernetes/ ask for, as metrics of pods.
rules:
  - seriesQuery: '{__name__=~"rumorwatch_lag_posts|rumorwatch_lag_records|rumorwatch_state_bytes",namespace!="",pod!=""}'
    resources:
      overrides:
        namespace: {resource: namespace}
        pod: {resource: pod}
    metricsQuery: sum by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>})
