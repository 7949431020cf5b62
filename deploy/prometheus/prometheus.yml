# For deploy/compose.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: wavegate
    static_configs:
      - targets: ["server:8470"]
