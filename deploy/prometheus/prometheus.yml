global:
  scrape_interval: 10s
  evaluation_interval: 30s
rule_files:
  - rules.yml
scrape_configs:
  - job_name: rumorwatch
    dns_sd_configs: # finds every replica of the two Compose services
      - names: [graph, score]
        type: A
        refresh_interval: 10s
        port: 9464
