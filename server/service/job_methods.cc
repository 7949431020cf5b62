// Jobs and their results.
#include "common/base/log.h"
#include "common/diff/compare.h"
#include "server/history/recording.h"
#include "server/service/long_poll.h"
#include "server/service/validation.h"
#include "server/store/job_options.h"
#include "server/store/jobs.h"
#include "server/store/results.h"

namespace wavegate::service {
namespace {

// Progress is not notified, since every task would then wake every server.
constexpr std::chrono::milliseconds kProgressInterval(600);

absl::StatusOr<v1::Job> Submit(Context& context, v1::CreateJobRequest request, const std::string& rerun_of) {
  Backend& backend = context.backend;
  if (const std::vector<std::string>& own = context.caller.repositories; own.size() == 1) {
    if (std::string& repository = (*request.mutable_labels())["repository"]; repository.empty())
      repository = own[0];
  }
  WAVEGATE_RETURN_IF_ERROR(ValidateJob(request, backend.ceilings));
  WAVEGATE_ASSIGN_OR_RETURN(v1::Job job, store::CreateJob(backend.database, request, context.caller,
                                                          backend.policy.queued_jobs, rerun_of));
  Log("job accepted", {{"job", job.id()}, {"owner", job.owner()}, {"title", job.title()}});
  return job;
}

absl::StatusOr<v1::Job> CreateJob(Context& context, const v1::CreateJobRequest& request) {
  return Submit(context, request, "");
}

absl::StatusOr<v1::Job> GetJob(Context& context, const v1::GetJobRequest& request) {
  return AwaitJob(context, request.job_id(), request.wait_seconds());
}

absl::Status WatchJob(Context& context, const v1::WatchJobRequest& request) {
  std::string last_sent;
  return LongPoll(
      context, request.job_id(), Deadline::max(), kProgressInterval, [&]() -> absl::StatusOr<bool> {
        WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job,
                                  store::GetJob(context.backend.database, request.job_id()));
        const std::string now = job.progress().SerializeAsString() + v1::Job::State_Name(job.state());
        if (std::exchange(last_sent, now) != now) WAVEGATE_RETURN_IF_ERROR(context.call.Write(job));
        return job.has_end_time();
      });
}

absl::StatusOr<v1::Job> CancelJob(Context& context, const v1::CancelJobRequest& request) {
  store::Database& database = context.backend.database;
  WAVEGATE_ASSIGN_OR_RETURN(const bool cancelled,
                            store::CancelJob(database, request.job_id(), context.caller));
  WAVEGATE_ASSIGN_OR_RETURN(v1::Job job, store::GetJob(database, request.job_id()));
  if (cancelled) {
    Log("job cancelled", {{"job", job.id()}, {"by", context.caller.name}});
    context.backend.metrics.CountJob(job);
  }
  return job;
}

absl::StatusOr<v1::Job> DeleteJob(Context& context, const v1::DeleteJobRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(v1::Job job, store::GetJob(context.backend.database, request.job_id()));
  WAVEGATE_RETURN_IF_ERROR(store::DeleteJob(context.backend.database, job.id()));
  Log("job deleted", {{"job", job.id()}, {"by", context.caller.name}});
  return job;
}

absl::StatusOr<v1::Job> RerunJob(Context& context, const v1::RerunJobRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(v1::CreateJobRequest again,
                            store::RecoverRequest(context.backend.database, request.job_id()));
  if (again.inputs().empty()) {
    return absl::FailedPreconditionError("the files of job " + request.job_id() +
                                         " have expired: submit them again");
  }
  again.set_request_id(request.request_id());
  again.set_no_cache(true);
  return Submit(context, std::move(again), request.job_id());
}

absl::StatusOr<v1::CreateJobRequest> GetSubmission(Context& context,
                                                   const v1::GetSubmissionRequest& request) {
  return store::RecoverRequest(context.backend.database, request.job_id());
}

absl::StatusOr<v1::Report> AwaitReport(Context& context, const std::string& id, uint32_t seconds) {
  if (seconds > 0) WAVEGATE_RETURN_IF_ERROR(AwaitJob(context, id, seconds).status());
  return store::GetReport(context.backend.database, id);
}

absl::StatusOr<v1::Report> GetReport(Context& context, const v1::GetReportRequest& request) {
  return AwaitReport(context, request.job_id(), request.wait_seconds());
}

absl::StatusOr<v1::Comparison> CompareJobs(Context& context, const v1::CompareJobsRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Report before,
                            AwaitReport(context, request.baseline_job_id(), request.wait_seconds()));
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Report after,
                            AwaitReport(context, request.job_id(), request.wait_seconds()));
  WAVEGATE_ASSIGN_OR_RETURN(const store::JobOptions earlier,
                            store::GetJobOptions(context.backend.database, request.baseline_job_id()));
  WAVEGATE_ASSIGN_OR_RETURN(const store::JobOptions later,
                            store::GetJobOptions(context.backend.database, request.job_id()));
  return diff::Compare(before, after, later.of_job(), {}, {std::cref(earlier), std::cref(later)});
}

}  // namespace

void AddJobMethods(MethodTable& table) {
  table.Add(CreateJob);
  table.Add(GetJob);
  table.Add(WatchJob);
  table.Add(store::ListJobs);
  table.Add(CancelJob);
  table.Add(DeleteJob);
  table.Add(RerunJob);
  table.Add(GetSubmission);
  table.Add(GetReport);
  table.Add(CompareJobs);
  table.Add(store::ListKernels);
  table.Add(store::ListFindings);
  table.Add(store::ListCauses);
  table.Add(store::ListKernelHistory);
}

}  // namespace wavegate::service
