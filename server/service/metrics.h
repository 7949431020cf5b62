// What /metrics shows. Counters belong to this server; the queue's gauges are the same on all. Thread-safe.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/store/queue.h"

namespace wavegate::service {

// Of a task that a worker finished.
struct TaskFigures {
  double seconds = 0;
  int64_t kernels = 0;
  int64_t kernels_cached = 0;
  int64_t engine_crashes = 0;
};

class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountCall(const std::string& method, absl::StatusCode code, std::chrono::duration<double> duration);
  void CountUpload(uint64_t bytes);
  void CountTask(const TaskFigures& task);
  void CountFailedAttempt();
  void CountWorkerFault();
  void CountJob(const v1::Job& ended);

  // In Prometheus's text format. `queue` is an error while the database is down.
  std::string Render(const absl::StatusOr<store::QueueDepth>& queue) const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace wavegate::service
