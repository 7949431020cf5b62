# Every server reports the same queue, so its gauges take max() and never sum().
groups:
  - name: wavegate
    rules:
      - record: wavegate:tasks_unfinished:max
        expr: max by (namespace) (wavegate_tasks_queued + wavegate_tasks_leased)

      - alert: WavegateServerDown
        expr: up{job="wavegate"} == 0 or absent(up{job="wavegate"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: A wavegate server does not answer.}

      - alert: WavegateDatabaseDown
        expr: wavegate_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: A wavegate server cannot reach PostgreSQL.}

      - alert: WavegateNoWorkers
        expr: max(wavegate_tasks_queued) > 0 and max(wavegate_tasks_leased) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Tasks are queued and no worker holds one.}

      - alert: WavegateQueueIsOld
        expr: max(wavegate_queue_age_seconds) > 3600
        for: 10m
        labels: {severity: warning}
        annotations: {summary: A task has waited for over an hour. Add workers.}

      # A rate limit can hold a post for an hour.
      - alert: WavegateBotCannotPost
        expr: max(wavegate_github_post_age_seconds) > 7200
        labels: {severity: warning}
        annotations: {summary: A post to GitHub has waited for over two hours. Search the log for "github post".}

      - alert: WavegateWorkersAreFailing
        expr: sum(increase(wavegate_task_failures_total[15m])) > 5
        labels: {severity: warning}
        annotations: {summary: Workers keep failing or vanishing. Search the log for "attempt failed".}

      - alert: WavegateWorkerIsUnfit
        expr: sum(increase(wavegate_worker_faults_total[15m])) > 5
        labels: {severity: warning}
        annotations: {summary: A worker keeps giving tasks back. Search the log for "worker is unfit".}

      - alert: WavegateEnginesAreCrashing
        expr: sum(increase(wavegate_engine_crashes_total[1h])) > 10
        labels: {severity: warning}
        annotations: {summary: Engines keep crashing. The inconclusive kernels of recent jobs say how.}

      - alert: WavegateCallsAreFailing
        expr: sum(rate(wavegate_calls_total{status=~"INTERNAL|DATA_LOSS"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Calls fail inside the server. Search the log for "call failed".}
