#include "cli/service/submitter.h"

#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/limits.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kPatience(120);

// False at the end of the file.
bool ReadPiece(std::ifstream& file, std::string& piece) {
  piece.resize(client::kPieceBytes);
  piece.resize(file.read(piece.data(), std::ssize(piece)).gcount());
  return !piece.empty();
}

absl::Status Blame(const runner::File& file, const absl::Status& status) {
  if (absl::IsUnavailable(status) || absl::IsUnauthenticated(status)) return status;
  return {status.code(), absl::StrCat(file.name, ": ", status.message())};
}

}  // namespace

// A wrong address is reported at once, so only a server that has answered is waited for.
absl::Status Submitter::Retry(absl::FunctionRef<absl::Status()> call) {
  return client::Persist(std::exchange(answered_, true) ? kPatience : std::chrono::seconds(0), {}, call);
}

absl::StatusOr<v1::Blob> Submitter::SendFile(const fs::path& path, uint64_t size) {
  std::ifstream file(path, std::ios::binary);
  v1::UploadBlobRequest request;
  request.set_size_bytes(size);
  return server_.Send<v1::Blob>(request, [&] { return ReadPiece(file, *request.mutable_data()); });
}

absl::StatusOr<v1::Blob> Submitter::FindOrUpload(const fs::path& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read it");
  absl::StatusOr<v1::Blob> blob;
  // A larger file is likely to be refused, which should not have to wait for its hash.
  if (size <= limits::kFileBytes) {
    v1::GetBlobRequest request;
    WAVEGATE_ASSIGN_OR_RETURN(*request.mutable_sha256(), Sha256::OfFile(path));
    blob = Ask<v1::Blob>(request);
    if (!absl::IsNotFound(blob.status())) return blob;
  }
  WAVEGATE_RETURN_IF_ERROR(Retry([&] { return (blob = SendFile(path, size)).status(); }));
  return blob;
}

absl::StatusOr<v1::File> Submitter::Upload(const runner::File& file) {
  std::string& sha256 = uploaded_[file.path];
  if (sha256.empty()) {
    const absl::StatusOr<v1::Blob> blob = FindOrUpload(file.path);
    if (!blob.ok()) return Blame(file, blob.status());
    sha256 = blob->sha256();
  }
  v1::File uploaded;
  uploaded.set_name(file.name);
  uploaded.set_sha256(sha256);
  return uploaded;
}

absl::StatusOr<v1::Job> Submitter::Create(std::span<const runner::Input> inputs,
                                          v1::CreateJobRequest request) {
  for (const runner::Input& input : inputs) {
    v1::Input& uploaded = *request.add_inputs();
    WAVEGATE_ASSIGN_OR_RETURN(*uploaded.mutable_file(), Upload(input.file));
    for (const runner::File& sibling : input.siblings) {
      WAVEGATE_ASSIGN_OR_RETURN(*uploaded.add_siblings(), Upload(sibling));
    }
  }
  if (request.request_id().empty()) request.set_request_id(RandomHex());
  DropInvalidUtf8(request);
  return Ask<v1::Job>(request);
}

absl::StatusOr<v1::Job> Submitter::Rerun(const std::string& job_id) {
  v1::RerunJobRequest request;
  request.set_job_id(job_id);
  request.set_request_id(RandomHex());
  return Ask<v1::Job>(request);
}

absl::StatusOr<v1::Job> Submitter::Await(const std::string& job_id, OnChange on_change) {
  v1::WatchJobRequest request;
  request.set_job_id(job_id);
  v1::Job job;
  while (!job.has_end_time()) {
    // Patience is for one outage, so it starts again once the server has been heard from.
    WAVEGATE_RETURN_IF_ERROR(Retry([&] {
      bool heard = false;
      const absl::Status status = server_.Receive<v1::Job>(request, [&](v1::Job& now) {
        heard = true;
        on_change(job = std::move(now));
      });
      return heard ? absl::OkStatus() : status;
    }));
  }
  return job;
}

absl::StatusOr<v1::Report> Submitter::AwaitReport(const std::string& job_id, OnChange on_change) {
  WAVEGATE_RETURN_IF_ERROR(Await(job_id, on_change).status());
  v1::GetReportRequest request;
  request.set_job_id(job_id);
  return Ask<v1::Report>(request);
}

}  // namespace wavegate::cli
