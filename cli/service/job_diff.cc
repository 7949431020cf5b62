#include "cli/service/job_diff.h"

#include <fstream>
#include <set>

#include "cli/diff.h"
#include "cli/scratch_folder.h"
#include "common/base/crypto.h"
#include "common/base/status_macros.h"
#include "common/diff/pairing.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

// A job's request, and as many of its files as a comparison needs.
class JobFiles {
 public:
  JobFiles(client::Connection& server, const EndedJob& job, fs::path folder)
      : server_(server), job_(job), folder_(std::move(folder)), inputs_(job.report.files_size()) {}

  absl::Status Fetch(const std::set<const v1::FileReport*>& wanted) {
    v1::GetSubmissionRequest request;
    request.set_job_id(job_.id);
    WAVEGATE_ASSIGN_OR_RETURN(submission_, server_.Ask<v1::CreateJobRequest>(request));
    for (int i = 0; i < std::min(submission_.inputs_size(), job_.report.files_size()); ++i) {
      const v1::Input& input = submission_.inputs(i);
      if (input.has_options()) file_options_[i] = input.options();
      // The job's options would select other kernels than its own did.
      if (input.has_options() || !wanted.contains(&job_.report.files(i))) continue;
      WAVEGATE_ASSIGN_OR_RETURN(inputs_[i].file, Download(input.file()));
      for (const v1::File& sibling : input.siblings()) {
        WAVEGATE_ASSIGN_OR_RETURN(inputs_[i].siblings.emplace_back(), Download(sibling));
      }
    }
    return absl::OkStatus();
  }

  Side SideOf(v1::Report report) const {
    return {inputs_, submission_.options(), std::move(report), file_options_};
  }

 private:
  absl::StatusOr<runner::File> Download(const v1::File& file) {
    // No text from the server is used as a path.
    runner::File local = {file.name(), folder_ / Sha256::Of(file.sha256())};
    if (std::error_code absent; fs::exists(local.path, absent)) return local;
    v1::DownloadArtifactRequest request;
    request.set_job_id(job_.id);
    request.set_name(file.sha256());
    std::ofstream bytes(local.path, std::ios::binary);
    WAVEGATE_RETURN_IF_ERROR(
        server_.Receive<v1::Chunk>(request, [&](const v1::Chunk& chunk) { bytes << chunk.data(); }));
    if (bytes.flush()) return local;
    return absl::ErrnoToStatus(errno, "cannot write in " + folder_.string());
  }

  client::Connection& server_;
  const EndedJob& job_;
  const fs::path folder_;
  v1::CreateJobRequest submission_;
  std::vector<runner::Input> inputs_;
  std::map<int, v1::CheckOptions> file_options_;
};

}  // namespace

absl::StatusOr<v1::Comparison> CompareJobs(client::Connection& server, EndedJob before, EndedJob after) {
  std::set<const v1::FileReport*> changed;
  for (const diff::KernelPair& pair : diff::PairKernels(before.report, after.report)) {
    if (pair.CodeDiffers()) changed.insert({pair.before.file, pair.after.file});
  }
  std::error_code error;
  const fs::path temporary = fs::temp_directory_path(error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot use $TMPDIR");
  WAVEGATE_ASSIGN_OR_RETURN(const auto scratch, ScratchFolder::Create(temporary));
  JobFiles earlier(server, before, scratch->path());
  JobFiles later(server, after, scratch->path());
  WAVEGATE_RETURN_IF_ERROR(earlier.Fetch(changed));
  WAVEGATE_RETURN_IF_ERROR(later.Fetch(changed));
  return CompareSides(earlier.SideOf(std::move(before.report)), later.SideOf(std::move(after.report)));
}

}  // namespace wavegate::cli
