# For `promtool test rules`: a healthy service raises nothing, and each fault raises its alert.
rule_files: [../../../deploy/prometheus/rules.yml]
tests:
  - name: healthy and busy, on two servers
    interval: 1m
    input_series:
      - {series: 'up{job="wavegate",instance="a"}', values: 1x30}
      - {series: 'wavegate_database_up{instance="a"}', values: 1x30}
      - {series: 'wavegate_tasks_queued{instance="a"}', values: 7x30}
      - {series: 'wavegate_tasks_queued{instance="b"}', values: 7x30}
      - {series: 'wavegate_tasks_leased{instance="a"}', values: 2x30}
      - {series: 'wavegate_tasks_leased{instance="b"}', values: 2x30}
      - {series: 'wavegate_queue_age_seconds{instance="a"}', values: 0+60x30}
      - {series: 'wavegate_task_failures_total{instance="a"}', values: 0x20 1x10}
      - {series: 'wavegate_calls_total{status="NOT_FOUND"}', values: 0+9x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
      - expr: wavegate:tasks_unfinished:max
        eval_time: 30m
        exp_samples: [{labels: "wavegate:tasks_unfinished:max", value: 9}]
  - name: everything wrong
    interval: 1m
    input_series:
      - {series: 'up{job="wavegate"}', values: 0x30}
      - {series: wavegate_database_up, values: 0x30}
      - {series: wavegate_tasks_queued, values: 7x30}
      - {series: wavegate_tasks_leased, values: 0x30}
      - {series: wavegate_queue_age_seconds, values: 4000+60x30}
      - {series: wavegate_github_post_age_seconds, values: 8000+60x30}
      - {series: wavegate_task_failures_total, values: 0+1x30}
      - {series: wavegate_worker_faults_total, values: 0+1x30}
      - {series: wavegate_engine_crashes_total, values: 0+1x30}
      - {series: 'wavegate_calls_total{status="INTERNAL"}', values: 0+1x30}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: "{}", value: 9}]
