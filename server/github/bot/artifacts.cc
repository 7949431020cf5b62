#include "server/github/bot/artifacts.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/unnamed_file.h"
#include "common/formats/references.h"
#include "server/github/parse/archive.h"

namespace wavegate::github {
namespace {

using StoredFiles = std::map<std::string, bot::StoredFile>;

// These hold for all of a commit's artifacts together.
constexpr size_t kMostArtifacts = 100;
constexpr uint64_t kMostEntries = 20'000;
constexpr size_t kPieceBytes = 1 << 20;

class Unpacker final : public ArchiveSink {
 public:
  explicit Unpacker(const Context& context) : context_(context) {}

  absl::Status Unpack(std::string_view bytes, const std::string& name) {
    // A zip file that is damaged at its start must not pass for a file of no interest.
    if (!bytes.starts_with("PK") && HasExtension(name)) return AddUnzipped(bytes, name);
    folder_ = name.empty() ? "" : name + "/";
    return ReadZip(bytes,
                   {kMostEntries - snapshot_.files.size(), context_.quotas.file_bytes,
                    context_.quotas.unpacked_bytes - unpacked_bytes_},
                   *this);
  }

  Snapshot Finish() && {
    snapshot_.store = [stored = std::move(stored_)](const std::string& id) { return stored.at(id); };
    return std::move(snapshot_);
  }

 private:
  static bool HasExtension(const std::string& name) {
    return absl::StrContains(name, '.') && !name.ends_with(".zip");
  }

  absl::Status AddUnzipped(std::string_view bytes, const std::string& name) {
    if (const uint64_t most = context_.quotas.unpacked_bytes; unpacked_bytes_ + bytes.size() > most)
      return absl::InvalidArgumentError(absl::StrCat("it is past the limit of ", most, " unpacked bytes"));
    folder_.clear();
    WAVEGATE_RETURN_IF_ERROR(Open(name));
    for (size_t at = 0; at < bytes.size(); at += kPieceBytes)
      WAVEGATE_RETURN_IF_ERROR(Append(bytes.substr(at, kPieceBytes)));
    return Close();
  }

  absl::Status Open(const std::string& path) override {
    path_ = folder_ + path;
    if (snapshot_.files.contains(path_))
      return absl::InvalidArgumentError("another artifact has " + path_ + " too");
    writer_.emplace(context_.database());
    return absl::OkStatus();
  }

  absl::Status Append(std::string_view bytes) override {
    if (context_.stop.stop_requested()) return absl::CancelledError("the server is stopping");
    unpacked_bytes_ += bytes.size();
    return writer_->Append(bytes);
  }

  absl::Status Close() override {
    WAVEGATE_ASSIGN_OR_RETURN(const bot::StoredFile file, writer_->Finish());
    stored_[snapshot_.files[path_] = file.sha256()] = file;
    return absl::OkStatus();
  }

  const Context& context_;
  Snapshot snapshot_;
  StoredFiles stored_;
  std::string folder_;
  std::string path_;
  std::optional<FileWriter> writer_;
  uint64_t unpacked_bytes_ = 0;
};

absl::Status DiskFailure() {
  return absl::UnavailableError(absl::ErrnoToStatus(errno, "the server cannot use its $TMPDIR").message());
}

// A zip file is read from its end, so it goes to a file without a name first.
absl::Status Download(const Context& context, const Api& api, const gh::Artifact& artifact,
                      absl::FunctionRef<absl::Status(std::string_view)> read) {
  if (artifact.expired()) return absl::FailedPreconditionError("it has expired; run the workflow again");
  const uint64_t most = context.quotas.file_bytes;
  if (std::cmp_greater(artifact.size_in_bytes(), most))
    return absl::OutOfRangeError(absl::StrCat("it has more than ", most, " bytes"));
  const absl::StatusOr<Descriptor> file = MakeUnnamedFile();
  if (!file.ok()) return absl::UnavailableError(file.status().message());

  Sha256 hash;
  size_t size = 0;
  WAVEGATE_RETURN_IF_ERROR(
      api.Download(absl::StrCat(api.repository_path(), "/actions/artifacts/", artifact.id(), "/zip"),
                   kJsonMedia, most, [&](std::string_view bytes) {
                     hash.Update(bytes);
                     size += bytes.size();
                     const ssize_t written = write(file->number(), bytes.data(), bytes.size());
                     return written == std::ssize(bytes) ? absl::OkStatus() : DiskFailure();
                   }));
  if (!artifact.digest().empty() && artifact.digest() != "sha256:" + hash.Finish())
    return absl::DataLossError("its bytes do not have the digest that GitHub gives");
  if (size == 0) return absl::InvalidArgumentError("it is empty");
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file->number(), 0);
  if (bytes == MAP_FAILED) return DiskFailure();
  const absl::Cleanup unmap = [&] { munmap(bytes, size); };
  return read({static_cast<const char*>(bytes), size});
}

}  // namespace

absl::StatusOr<std::optional<gh::WorkflowRun>> FindWorkflowRun(const Api& api, const std::string& workflow,
                                                               const std::string& commit,
                                                               const std::string& event) {
  const absl::StatusOr<gh::WorkflowRuns> runs = api.List<gh::WorkflowRuns>(absl::StrCat(
      api.repository_path(), "/actions/workflows/", UrlEncode(workflow), "/runs?head_sha=", commit));
  if (absl::IsNotFound(runs.status())) return absl::NotFoundError("the repository has no such workflow");
  WAVEGATE_RETURN_IF_ERROR(runs.status());
  if (runs->workflow_runs().empty()) return std::nullopt;
  return *std::ranges::max_element(runs->workflow_runs(), {}, [&](const gh::WorkflowRun& run) {
    return std::pair(run.event() == event, run.id());
  });
}

absl::StatusOr<Snapshot> ReadArtifacts(const Context& context, const Api& api, const gh::WorkflowRun& run,
                                       const std::string& commit) {
  WAVEGATE_ASSIGN_OR_RETURN(
      const gh::Artifacts all,
      api.List<gh::Artifacts>(absl::StrCat(api.repository_path(), "/actions/runs/", run.id(), "/artifacts")));
  const std::string name = "wavegate-" + commit;
  std::map<std::string, gh::Artifact> by_folder;
  for (const gh::Artifact& artifact : all.artifacts()) {
    if (!artifact.name().starts_with(name)) continue;
    std::string rest = artifact.name().substr(name.size());
    if (rest.starts_with('.')) rest.insert(0, "-kernels");
    if (!rest.empty() && !rest.starts_with('-')) continue;
    // A run that was started again leaves its earlier artifacts.
    gh::Artifact& newest = by_folder[rest.empty() ? "" : rest.substr(1)];
    if (artifact.id() > newest.id()) newest = artifact;
  }
  if (by_folder.empty()) return absl::NotFoundError("it left no artifact named " + name);
  if (by_folder.size() > kMostArtifacts)
    return absl::OutOfRangeError(
        absl::StrCat("it left more than ", kMostArtifacts, " artifacts for one commit"));

  Unpacker unpacker(context);
  for (const auto& entry : by_folder) {
    absl::Status status = Download(context, api, entry.second, [&](std::string_view bytes) {
      return unpacker.Unpack(bytes, entry.first);
    });
    if (IsTransient(status)) return status;
    if (!status.ok())
      return absl::FailedPreconditionError(
          absl::StrCat("artifact ", entry.second.name(), ": ", status.message()));
  }
  Snapshot snapshot = std::move(unpacker).Finish();
  if (std::ranges::none_of(snapshot.files,
                           [](const auto& file) { return formats::HasKernelExtension(file.first); }))
    return absl::FailedPreconditionError("artifact " + name + " holds no code object or assembly source");
  return snapshot;
}

}  // namespace wavegate::github
