// What workers call.
#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "server/service/long_poll.h"
#include "server/service/validation.h"
#include "server/store/cache.h"
#include "server/store/roster.h"

namespace wavegate::service {
namespace {

using google::protobuf::Empty;

// A connection pooler may drop notifications, and a lease that rolls back sends none.
constexpr std::chrono::seconds kLookAnyway(2);
// Room beside a result's kernels, for its cache keys or an error.
constexpr uint64_t kResultSlackBytes = 1 << 20;

void Record(Backend& backend, const char* event, const store::TaskOutcome& outcome) {
  if (outcome.failure.empty()) {
    Log(event, {{"job", outcome.job_id}, {"task", outcome.task_id}});
  } else {
    Log("attempt failed", {{"job", outcome.job_id}, {"task", outcome.task_id}, {"error", outcome.failure}});
    backend.metrics.CountFailedAttempt();
  }
  if (const std::optional<v1::Job>& job = outcome.ended_job) {
    Log("job ended", {{"job", job->id()},
                      {"state", v1::Job::State_Name(job->state())},
                      {"verdict", v1::Verdict_Name(job->verdict())}});
    backend.metrics.CountJob(*job);
  }
}

// Idle workers wait in line, so that a new task costs each server one query however many there are.
absl::StatusOr<std::optional<v1::Task>> AwaitTask(Context& context, const v1::LeaseTaskRequest& request) {
  std::optional<v1::Task> task;
  const auto look = [&]() -> absl::StatusOr<bool> {
    WAVEGATE_RETURN_IF_ERROR(CheckStillWanted(context));
    WAVEGATE_ASSIGN_OR_RETURN(task, context.backend.queue.Lease(request.worker()));
    return task.has_value();
  };
  const Deadline deadline = DeadlineIn(request.wait_seconds());
  WAVEGATE_RETURN_IF_ERROR(look().status());
  std::unique_lock turn(context.backend.first_in_line, std::defer_lock);
  while (!task && std::chrono::steady_clock::now() < deadline) {
    WAVEGATE_RETURN_IF_ERROR(turn.try_lock_for(kWaitStep)
                                 ? LongPoll(context, store::kTaskQueued, deadline, kLookAnyway, look)
                                 : CheckStillWanted(context));
  }
  return task;
}

absl::Status LeaseTask(Context& context, const v1::LeaseTaskRequest& request) {
  WAVEGATE_RETURN_IF_ERROR(store::NoteWorker(context.backend.database, request.worker()));
  WAVEGATE_ASSIGN_OR_RETURN(std::optional<v1::Task> found, AwaitTask(context, request));
  v1::LeaseTaskResponse response;
  if (!found) return context.call.Write(response);
  v1::Task& task = *response.mutable_task() = *std::move(found);
  ApplyLimits(context.backend.policy.limits, *task.mutable_input()->mutable_options()->mutable_limits());
  Log("task leased",
      {{"job", task.job_id()}, {"task", task.lease().task_id()}, {"worker", request.worker()}});
  absl::Status sent = context.call.Write(response);
  // If this fails too, the lease runs out instead.
  if (!sent.ok()) context.backend.queue.Release(task.lease(), "").IgnoreError();
  return sent;
}

absl::Status RecallKernels(Context& context, const v1::RecallKernelsRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<v1::CachedKernel> entries,
                            store::RecallKernels(context.backend.database, request));
  for (const v1::CachedKernel& entry : entries) WAVEGATE_RETURN_IF_ERROR(context.call.Write(entry));
  return absl::OkStatus();
}

absl::StatusOr<v1::RenewLeaseResponse> RenewLease(Context& context, const v1::RenewLeaseRequest& request) {
  return context.backend.queue.Renew(request);
}

absl::StatusOr<v1::TaskResult> ReadResult(Context& context, const v1::FinishTaskRequest& first) {
  const uint64_t most = context.backend.policy.report_bytes + kResultSlackBytes;
  if (first.size_bytes() > most) {
    return absl::OutOfRangeError(absl::StrCat("a task's result is limited to ", most, " bytes"));
  }
  std::string bytes = first.data();
  for (v1::FinishTaskRequest piece; bytes.size() <= first.size_bytes(); bytes += piece.data()) {
    WAVEGATE_ASSIGN_OR_RETURN(const bool more, context.call.Read(piece));
    if (!more) break;
  }
  v1::TaskResult result;
  if (bytes.size() == first.size_bytes() && result.ParseFromString(bytes) && result.has_report())
    return result;
  return absl::InvalidArgumentError("the result is not a whole TaskResult");
}

absl::StatusOr<Empty> FinishTask(Context& context, const v1::FinishTaskRequest& first) {
  Backend& backend = context.backend;
  WAVEGATE_ASSIGN_OR_RETURN(v1::TaskResult result, ReadResult(context, first));
  const TaskFigures figures = {
      .seconds = (result.open_milliseconds() + static_cast<double>(result.check_milliseconds())) / 1000,
      .kernels = result.report().kernels_size(),
      .kernels_cached = result.kernels_cached(),
      .engine_crashes = result.engine_crashes()};
  WAVEGATE_ASSIGN_OR_RETURN(const store::TaskOutcome outcome,
                            backend.queue.Finish(first.lease(), std::move(result)));
  if (outcome.failure.empty()) backend.metrics.CountTask(figures);
  Record(backend, "task finished", outcome);
  return Empty();
}

absl::StatusOr<Empty> ReleaseTask(Context& context, const v1::ReleaseTaskRequest& request) {
  Backend& backend = context.backend;
  if (request.is_own_fault()) {
    WAVEGATE_ASSIGN_OR_RETURN(const store::TaskOutcome outcome,
                              backend.queue.PassOn(request.lease(), request.error()));
    Log("worker is unfit", {{"job", outcome.job_id}, {"task", outcome.task_id}, {"error", request.error()}});
    backend.metrics.CountWorkerFault();
    return Empty();
  }
  WAVEGATE_ASSIGN_OR_RETURN(const store::TaskOutcome outcome,
                            backend.queue.Release(request.lease(), request.error()));
  Record(backend, "task released", outcome);
  return Empty();
}

}  // namespace

void AddTaskMethods(MethodTable& table) {
  table.Add(LeaseTask);
  table.Add(RecallKernels);
  table.Add(RenewLease);
  table.Add(FinishTask);
  table.Add(ReleaseTask);
}

absl::Status ReclaimExpiredTasks(Backend& backend) {
  for (;;) {
    WAVEGATE_ASSIGN_OR_RETURN(const std::optional<store::TaskOutcome> outcome,
                              backend.queue.ReclaimExpired());
    if (!outcome) return absl::OkStatus();
    Record(backend, "task reclaimed", *outcome);
  }
}

}  // namespace wavegate::service
