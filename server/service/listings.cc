#include "server/service/listings.h"

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "server/service/long_poll.h"
#include "server/store/jobs.h"
#include "server/store/results.h"

namespace wavegate::service {
namespace {

// Anyone who may read can ask for them.
constexpr int64_t kMostUnfinished = 32;

absl::StatusOr<v1::Job> StartListingJob(store::Database& database, const std::string& job_id,
                                        const v1::KernelDetail& kernel) {
  WAVEGATE_ASSIGN_OR_RETURN(const v1::CreateJobRequest original, store::RecoverRequest(database, job_id));
  if (original.inputs().empty())
    return absl::FailedPreconditionError(
        "the job's files have expired, so its kernels cannot be disassembled");
  v1::CreateJobRequest request;
  request.set_request_id(absl::StrCat(job_id, " ", kernel.position()));
  // A listing is as private as its source.
  if (original.labels().contains("repository"))
    (*request.mutable_labels())["repository"] = original.labels().at("repository");
  // These jobs share an owner, and nobody's upload may decide another's result.
  request.set_no_cache(true);
  v1::Input& input = *request.add_inputs() = original.inputs(static_cast<int>(kernel.input_index()));
  const v1::CheckOptions& used = input.has_options() ? input.options() : original.options();
  v1::CheckOptions& options = *request.mutable_options();
  options.set_arch(used.arch());
  *options.mutable_assembly() = used.assembly();
  options.add_kernels(GlobFor(kernel.report().name()));
  options.set_only(v1::STATIC);
  options.set_include_listing(true);
  input.clear_options();
  absl::StatusOr<v1::Job> job =
      store::CreateJob(database, request, store::TrustedCaller(store::kListingOwner), kMostUnfinished);
  if (!absl::IsResourceExhausted(job.status())) return job;
  return absl::ResourceExhaustedError("many kernels are waiting to be disassembled; try again later");
}

}  // namespace

absl::StatusOr<std::optional<v1::Listing>> ObtainListing(Context& context, const std::string& job_id,
                                                         const v1::KernelDetail& kernel,
                                                         uint32_t wait_seconds) {
  const v1::KernelReport& wanted = kernel.report();
  if (wanted.has_listing()) return wanted.listing();
  store::Database& database = context.backend.database;
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Job started, StartListingJob(database, job_id, kernel));
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, AwaitJob(context, started.id(), wait_seconds));
  if (!job.has_end_time()) return std::nullopt;
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Report report, store::GetReport(database, job.id()));
  for (const v1::KernelReport& found : report.files(0).kernels()) {
    if (found.has_listing() && found.arch() == wanted.arch() && found.code_sha256() == wanted.code_sha256())
      return found.listing();
  }
  return absl::FailedPreconditionError("the kernel could not be disassembled: " +
                                       (job.error().empty() ? "the engine gave no listing" : job.error()));
}

}  // namespace wavegate::service
