// Bytes in and out: uploads, and a job's artifacts.
#include <algorithm>
#include <array>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "report/render.h"
#include "server/service/long_poll.h"
#include "server/store/blobs.h"
#include "server/store/jobs.h"
#include "server/store/results.h"

namespace wavegate::service {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
constexpr char kText[] = "text/plain; charset=utf-8";
constexpr char kBinary[] = "application/octet-stream";
constexpr char kLogName[] = "log.txt";

struct Rendering {
  const char* name;
  const char* content_type;
  report::Format format;
};

constexpr std::array<Rendering, 5> kRenderings = {{
    {"report.txt", kText, report::Format::kText},
    {"report.json", "application/json", report::Format::kJson},
    {"report.md", "text/markdown; charset=utf-8", report::Format::kMarkdown},
    {"report.sarif", "application/sarif+json", report::Format::kSarif},
    {"races.log", kText, report::Format::kRaceLog},
}};

absl::Status CheckUploadSize(const Backend& backend, uint64_t size) {
  if (size <= backend.ceilings.file_bytes()) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat("the file is past the server's limit of ",
                                            backend.ceilings.file_bytes(),
                                            " bytes, which `wavegate serve --max-file-bytes` sets"));
}

absl::StatusOr<v1::Blob> UploadBlob(Context& context, const v1::UploadBlobRequest& first) {
  Backend& backend = context.backend;
  WAVEGATE_RETURN_IF_ERROR(CheckUploadSize(backend, first.size_bytes()));
  store::BlobWriter writer(backend.database);
  v1::UploadBlobRequest piece = first;
  for (bool more = true; more;) {
    WAVEGATE_RETURN_IF_ERROR(CheckUploadSize(backend, writer.size() + piece.data().size()));
    WAVEGATE_RETURN_IF_ERROR(writer.Append(piece.data()));
    backend.metrics.CountUpload(piece.data().size());
    WAVEGATE_ASSIGN_OR_RETURN(more, context.call.Read(piece));
  }
  if (first.has_size_bytes() && first.size_bytes() != writer.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the upload has ", writer.size(), " bytes, but declared ", first.size_bytes()));
  }
  return writer.Finish();
}

absl::StatusOr<v1::Blob> GetBlob(Context& context, const v1::GetBlobRequest& request) {
  return store::GetBlob(context.backend.database, request.sha256());
}

// Sends at least one chunk, so that an empty download has a type too.
class Download {
 public:
  Download(server::Call& call, const char* content_type) : call_(call) {
    chunk_.set_content_type(content_type);
  }

  absl::Status Send(std::string_view bytes) {
    do {
      chunk_.set_data(std::string(bytes.substr(0, kChunkBytes)));
      bytes.remove_prefix(chunk_.data().size());
      WAVEGATE_RETURN_IF_ERROR(call_.Write(chunk_));
      chunk_.clear_content_type();
    } while (!bytes.empty());
    return absl::OkStatus();
  }

  absl::Status SendBlob(store::Database& database, const std::string& sha256) {
    WAVEGATE_RETURN_IF_ERROR(
        store::ReadBlob(database, sha256, [&](const std::string& bytes) { return Send(bytes); }));
    return chunk_.content_type().empty() ? absl::OkStatus() : Send("");
  }

 private:
  server::Call& call_;
  v1::Chunk chunk_;
};

absl::Status DownloadBlob(Context& context, const v1::DownloadBlobRequest& request) {
  return Download(context.call, kBinary).SendBlob(context.backend.database, request.sha256());
}

absl::StatusOr<v1::ListArtifactsResponse> ListArtifacts(Context& context,
                                                        const v1::ListArtifactsRequest& request) {
  store::Database& database = context.backend.database;
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, store::GetJob(database, request.job_id()));
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<v1::File> files, store::ListFiles(database, job.id()));
  v1::ListArtifactsResponse response;
  const auto add = [&](const std::string& name, const char* content_type) {
    v1::Artifact* artifact = response.add_artifacts();
    artifact->set_name(name);
    artifact->set_content_type(content_type);
    return artifact;
  };
  if (job.has_summary()) {
    for (const Rendering& rendering : kRenderings) add(rendering.name, rendering.content_type);
  }
  if (!job.expired()) add(kLogName, kText);
  for (const v1::File& file : files) add(file.sha256(), kBinary)->set_file_name(file.name());
  return response;
}

absl::Status DownloadArtifact(Context& context, const v1::DownloadArtifactRequest& request) {
  store::Database& database = context.backend.database;
  const std::string& name = request.name();
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, AwaitJob(context, request.job_id(), request.wait_seconds()));
  if (const auto* rendering = std::ranges::find(kRenderings, name, &Rendering::name);
      rendering != kRenderings.end()) {
    WAVEGATE_ASSIGN_OR_RETURN(const v1::Report report, store::GetReport(database, job.id()));
    std::ostringstream text;
    report::Render(report, {.format = rendering->format}, text);
    return Download(context.call, rendering->content_type).Send(text.view());
  }
  if (name == kLogName && !job.expired()) {
    WAVEGATE_ASSIGN_OR_RETURN(const std::string log, store::ReadLog(database, job.id()));
    return Download(context.call, kText).Send(log);
  }
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<v1::File> files, store::ListFiles(database, job.id()));
  if (std::ranges::count(files, name, &v1::File::sha256) > 0) {
    return Download(context.call, kBinary).SendBlob(database, name);
  }
  return absl::NotFoundError(absl::StrCat("job ", job.id(), " has no artifact named '", name, "'",
                                          job.expired() ? "; its files and log have expired" : ""));
}

}  // namespace

void AddFileMethods(MethodTable& table) {
  table.Add(UploadBlob);
  table.Add(GetBlob);
  table.Add(DownloadBlob);
  table.Add(ListArtifacts);
  table.Add(DownloadArtifact);
}

}  // namespace wavegate::service
