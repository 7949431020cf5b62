#include "server/service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace wavegate::service {

struct Metrics::Families {
  using Counters = prometheus::Family<prometheus::Counter>;
  using Histograms = prometheus::Family<prometheus::Histogram>;

  Counters& AddCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  Histograms& AddHistograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Counter& Jobs(v1::Job::State state, v1::Verdict verdict) {
    return jobs.Add({{"state", v1::Job::State_Name(state)}, {"verdict", v1::Verdict_Name(verdict)}});
  }

  prometheus::Registry registry;
  Counters& calls = AddCounters("wavegate_calls_total", "API calls, over gRPC and REST.");
  Counters& jobs = AddCounters("wavegate_jobs_ended_total", "Jobs that have ended.");
  prometheus::Counter& uploaded = AddCounters("wavegate_uploaded_bytes_total", "Bytes uploaded.").Add({});
  prometheus::Counter& failures =
      AddCounters("wavegate_task_failures_total", "Attempts whose worker failed or was lost.").Add({});
  prometheus::Counter& worker_faults =
      AddCounters("wavegate_worker_faults_total", "Tasks that a worker gave back through a fault of its own.")
          .Add({});
  prometheus::Counter& kernels = AddCounters("wavegate_kernels_total", "Kernels that got a result.").Add({});
  prometheus::Counter& cache_hits =
      AddCounters("wavegate_cache_hits_total", "Kernels whose result came from the cache.").Add({});
  prometheus::Counter& crashes =
      AddCounters("wavegate_engine_crashes_total", "Engine processes that crashed or were killed.").Add({});
  Histograms& call_seconds =
      AddHistograms("wavegate_call_duration_seconds", "Time to answer, waiting included.");
  prometheus::Histogram& task_seconds =
      AddHistograms("wavegate_task_duration_seconds", "Time that a worker's engines took over a task.")
          .Add({}, prometheus::Histogram::BucketBoundaries{0.05, 0.25, 1, 5, 15, 60, 300, 1200});
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {
  // A series that starts at 1 shows no increase, so those that alerts watch start at 0.
  for (const v1::Job::State state : {v1::Job::SUCCEEDED, v1::Job::FAILED}) {
    for (const v1::Verdict verdict : {v1::CLEAN, v1::HAZARD, v1::INCONCLUSIVE})
      families_->Jobs(state, verdict);
  }
}

Metrics::~Metrics() = default;

void Metrics::CountCall(const std::string& method, absl::StatusCode code,
                        std::chrono::duration<double> duration) {
  families_->calls.Add({{"method", method}, {"status", absl::StatusCodeToString(code)}}).Increment();
  families_->call_seconds
      .Add({{"method", method}}, prometheus::Histogram::BucketBoundaries{0.005, 0.025, 0.125, 0.5, 2, 10, 60})
      .Observe(duration.count());
}

void Metrics::CountUpload(uint64_t bytes) { families_->uploaded.Increment(static_cast<double>(bytes)); }

void Metrics::CountTask(const TaskFigures& task) {
  families_->task_seconds.Observe(task.seconds);
  families_->kernels.Increment(static_cast<double>(task.kernels));
  families_->cache_hits.Increment(static_cast<double>(task.kernels_cached));
  families_->crashes.Increment(static_cast<double>(task.engine_crashes));
}

void Metrics::CountFailedAttempt() { families_->failures.Increment(); }

void Metrics::CountWorkerFault() { families_->worker_faults.Increment(); }

void Metrics::CountJob(const v1::Job& ended) { families_->Jobs(ended.state(), ended.verdict()).Increment(); }

std::string Metrics::Render(const absl::StatusOr<store::QueueDepth>& queue) const {
  prometheus::Registry snapshot;
  const auto gauge = [&](const char* name, const char* help, int64_t value) {
    prometheus::BuildGauge().Name(name).Help(help).Register(snapshot).Add({}).Set(static_cast<double>(value));
  };
  gauge("wavegate_database_up", "Whether the database answers.", queue.ok() ? 1 : 0);
  if (queue.ok()) {
    gauge("wavegate_tasks_queued", "Tasks that wait for a worker.", queue->queued);
    gauge("wavegate_tasks_leased", "Tasks that a worker holds.", queue->leased);
    gauge("wavegate_queue_age_seconds", "Age of the oldest queued task.", queue->oldest_queued_seconds);
    gauge("wavegate_jobs_unfinished", "Jobs that are queued or running.", queue->unfinished_jobs);
    gauge("wavegate_github_posts_unsent", "Posts in the GitHub bot's outbox.", queue->unsent_posts);
    gauge("wavegate_github_post_age_seconds", "Age of the oldest unsent post.", queue->oldest_post_seconds);
  }
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) + serializer.Serialize(snapshot.Collect());
}

}  // namespace wavegate::service
