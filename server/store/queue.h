// The leases on tasks, shared by any number of servers. schedule.h says which task is next.
//
// Each lease raises the task's fence, and a write must name the current one: a worker that was thought dead
// gets Aborted. The transaction that finishes a job's last task also ends the job, so a job has exactly one
// result. Whoever waits for locks takes the job's row first, then the task's.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "server/store/database.h"
#include "wavegate/v1/worker.pb.h"

namespace wavegate::store {

struct QueueRules {
  std::chrono::seconds lease;
  // A task that has failed this often is given up, and its file gets an error.
  int64_t attempts;
  // The results of one job. The server holds them in memory when it ends the job or serves its report.
  int64_t report_bytes;
  // Ends a job whose tasks are all done, and whose row is locked. Returns its id, state and verdict.
  v1::Job (*end_job)(Session& sql, int64_t job);
};

// What became of a task that was finished, released or lost.
struct TaskOutcome {
  std::string job_id;
  int64_t task_id = 0;
  // Why the attempt failed, if it did.
  std::string failure;
  // Set if this was the job's last task.
  std::optional<v1::Job> ended_job;
};

struct QueueDepth {
  int64_t queued = 0;
  int64_t leased = 0;
  int64_t oldest_queued_seconds = 0;
  int64_t unfinished_jobs = 0;
  // Of the GitHub bot's outbox.
  int64_t unsent_posts = 0;
  int64_t oldest_post_seconds = 0;
};

class Queue {
 public:
  Queue(Database& database, const QueueRules& rules) : database_(database), rules_(rules) {}

  absl::StatusOr<std::optional<v1::Task>> Lease(const std::string& worker);
  absl::StatusOr<v1::RenewLeaseResponse> Renew(const v1::RenewLeaseRequest& request);
  absl::StatusOr<TaskOutcome> Finish(const v1::Lease& lease, v1::TaskResult result);
  // Queues the task again. A `failure` that is not empty uses up an attempt.
  absl::StatusOr<TaskOutcome> Release(const v1::Lease& lease, const std::string& failure);
  // Queues it again for other workers, and uses up no attempt. `fault` is its worker's own.
  absl::StatusOr<TaskOutcome> PassOn(const v1::Lease& lease, const std::string& fault);
  // Fails the attempt of one task whose lease has run out, if there is one.
  absl::StatusOr<std::optional<TaskOutcome>> ReclaimExpired();

  absl::StatusOr<QueueDepth> Measure();

 private:
  Database& database_;
  const QueueRules rules_;
};

}  // namespace wavegate::store
