// Bytes in and out: uploads, and a job's artifacts.
#include <algorithm>
#include <array>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "common/report/render.h"
#include "common/report/wording.h"
#include "server/service/bundle.h"
#include "server/service/download.h"
#include "server/service/long_poll.h"
#include "server/store/blobs.h"
#include "server/store/jobs.h"
#include "server/store/results.h"

namespace wavegate::service {
namespace {

constexpr char kText[] = "text/plain; charset=utf-8";
constexpr char kBinary[] = "application/octet-stream";
constexpr char kZip[] = "application/zip";
constexpr char kLogName[] = "log.txt";
constexpr char kBundleName[] = "evidence.zip";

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
  WAVEGATE_RETURN_IF_ERROR(writer.CheckRoom(first.size_bytes()));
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
  WAVEGATE_ASSIGN_OR_RETURN(v1::Blob blob, writer.Finish());
  WAVEGATE_RETURN_IF_ERROR(store::NoteUpload(backend.database, context.caller, blob.sha256()));
  return blob;
}

absl::StatusOr<v1::Blob> GetBlob(Context& context, const v1::GetBlobRequest& request) {
  WAVEGATE_RETURN_IF_ERROR(
      store::CheckBlobInScope(context.backend.database, context.caller, request.sha256()));
  return store::GetBlob(context.backend.database, request.sha256());
}

absl::Status SendBlob(Context& context, const std::string& sha256) {
  Download download(context.call, kBinary);
  WAVEGATE_RETURN_IF_ERROR(store::ReadBlob(context.backend.database, sha256,
                                           [&](const std::string& bytes) { return download.Send(bytes); }));
  return download.Finish();
}

std::string RenderText(const v1::Report& report, report::Format format) {
  std::ostringstream text;
  report::Render(report, {.format = format}, text);
  return std::move(text).str();
}

absl::StatusOr<std::string> RenderLog(store::Database& database, const std::string& job_id) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<std::string> lines, store::ReadLog(database, job_id));
  std::string log;
  for (const std::string& line : lines) absl::StrAppend(&log, report::Printable(line), "\n");
  return log;
}

absl::Status SendBundle(Context& context, const v1::Job& job) {
  store::Database& database = context.backend.database;
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Report report, store::GetReport(database, job.id()));
  WAVEGATE_ASSIGN_OR_RETURN(const v1::CreateJobRequest request, store::RecoverRequest(database, job.id()));
  WAVEGATE_ASSIGN_OR_RETURN(const std::string log, RenderLog(database, job.id()));
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<v1::File> files, store::ListFiles(database, job.id()));
  Download download(context.call, kZip);
  Bundle bundle([&](std::string_view bytes) { return download.Send(bytes); });
  const auto add = [&](const char* name, const std::string& text) {
    WAVEGATE_RETURN_IF_ERROR(bundle.Start(name, text.size()));
    return bundle.Append(text);
  };
  for (const Rendering& rendering : kRenderings)
    WAVEGATE_RETURN_IF_ERROR(add(rendering.name, RenderText(report, rendering.format)));
  WAVEGATE_RETURN_IF_ERROR(add("submission.json", report::ToJson(request)));
  if (!job.expired()) WAVEGATE_RETURN_IF_ERROR(add(kLogName, log));
  for (const v1::File& file : files) {
    WAVEGATE_ASSIGN_OR_RETURN(const v1::Blob blob, store::GetBlob(database, file.sha256()));
    WAVEGATE_RETURN_IF_ERROR(bundle.Start("inputs/" + file.name(), blob.size_bytes()));
    WAVEGATE_RETURN_IF_ERROR(store::ReadBlob(database, file.sha256(),
                                             [&](const std::string& bytes) { return bundle.Append(bytes); }));
  }
  return bundle.Finish();
}

absl::Status DownloadBlob(Context& context, const v1::DownloadBlobRequest& request) {
  return SendBlob(context, request.sha256());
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
    add(kBundleName, kZip);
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
    return Download(context.call, rendering->content_type).Send(RenderText(report, rendering->format));
  }
  if (name == kBundleName) return SendBundle(context, job);
  if (name == kLogName && !job.expired()) {
    WAVEGATE_ASSIGN_OR_RETURN(const std::string log, RenderLog(database, job.id()));
    return Download(context.call, kText).Send(log);
  }
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<v1::File> files, store::ListFiles(database, job.id()));
  if (std::ranges::count(files, name, &v1::File::sha256) > 0) {
    return SendBlob(context, name);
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
