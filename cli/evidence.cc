#include "cli/evidence.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/text_file.h"
#include "common/base/text.h"
#include "common/diff/code_change.h"
#include "common/report/layout.h"
#include "common/report/race_log.h"
#include "common/report/render.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 80;

// The name of the folder in an archive. Empty if `destination` is no archive.
std::string ArchiveStem(const fs::path& destination) {
  const std::string name = destination.filename();
  for (const std::string_view ending : {".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst"}) {
    if (name.size() > ending.size() && name.ends_with(ending))
      return name.substr(0, name.size() - ending.size());
  }
  return "";
}

// Numbered, as names may repeat or be cut.
std::string FileName(size_t number, const std::string& words) {
  return absl::StrFormat("%02d-%s", number, MadePlain(words.substr(0, kLongestName)));
}

// Runs a program of the base system in `folder`.
absl::Status Run(const fs::path& folder, std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) return absl::ErrnoToStatus(status, "cannot run " + command[0]);
  return waitpid(child, &status, 0) == child && status == 0 ? absl::OkStatus()
                                                            : absl::InternalError(command[0] + " failed");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Evidence>> Evidence::Start(const fs::path& destination) {
  std::error_code error;
  auto evidence = std::make_unique<Evidence>();
  fs::path& path = evidence->destination_ = fs::absolute(destination, error).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  const std::string stem = ArchiveStem(path);
  if (path.extension() == ".zip")
    return absl::InvalidArgumentError("--evidence: name a directory, or a .tar or .tar.gz file");
  if (stem.empty() && fs::exists(path, error) &&
      !(fs::is_directory(path, error) && fs::is_empty(path, error)))
    return absl::InvalidArgumentError("--evidence: " + destination.string() +
                                      " exists; remove it or name another");
  fs::create_directories(path.parent_path(), error);
  auto scratch = ScratchFolder::Create(path.parent_path());
  if (!scratch.ok()) return scratch.status();
  evidence->scratch_ = *std::move(scratch);
  evidence->root_ = evidence->scratch_->path() / (stem.empty() ? "evidence" : stem);
  return evidence;
}

bool Evidence::Covers(const diff::KernelPair& pair, size_t pairs) {
  return pairs <= report::kFew || pair.before.kernel == nullptr || pair.after.kernel == nullptr ||
         pair.CodeDiffers() || pair.before.kernel->verdict() != pair.after.kernel->verdict();
}

void Evidence::AddKernel(const diff::KernelPair& pair, const diff::Listings& listings) {
  const std::string& name = (pair.after.kernel != nullptr ? pair.after : pair.before).kernel->name();
  const fs::path folder = fs::path("kernels") / FileName(++kernels_, name);
  const auto sound = [](const v1::Listing* listing) {
    return listing != nullptr && diff::IsSound(*listing) ? listing : nullptr;
  };
  const v1::Listing* before = sound(listings.before);
  const v1::Listing* after = sound(listings.after);
  AddVersion(folder / "before", pair.before, before);
  AddVersion(folder / "after", pair.after, after);
  if (before == nullptr || after == nullptr) return;
  const v1::CodeChange change = diff::DescribeCodeChange(*before, *after, diff::Align(*before, *after),
                                                         std::numeric_limits<int>::max());
  std::string text;
  for (const std::string& line : report::AlignColumns(report::DiffRows(change), false))
    absl::StrAppend(&text, line, "\n");
  Write(folder / "instructions.diff", text);
}

void Evidence::AddVersion(const fs::path& folder, const diff::KernelVersion& version,
                          const v1::Listing* listing) {
  if (version.kernel == nullptr) return;
  if (listing != nullptr) Write(folder / "disassembly.txt", report::Disassembly(*listing));
  size_t number = 0;
  for (const v1::Replay& replay : version.kernel->replays()) {
    const std::string name = FileName(++number, report::ReplayName(replay));
    if (replay.outcome() == v1::Replay::SKIPPED) continue;
    std::ostringstream log;
    report::WriteRaceLog(*version.kernel, replay, log);
    Write(folder / "races" / (name + ".log"), log.str());
    if (replay.has_plan()) Write(folder / "plans" / (name + ".json"), report::ToJson(replay.plan()));
  }
}

absl::Status Evidence::Finish(const v1::Comparison& comparison, const DiffRun& run) {
  const absl::StatusOr<std::string> command = SaveReproduction(run, root_);
  if (!command.ok()) return command.status();
  std::ostringstream summary;
  report::Render(comparison, {.format = report::Format::kMarkdown, .verbose = run.flags.check.style.verbose},
                 summary);
  const std::unique_ptr<report::Page> page = report::MakeMarkdownPage(summary);
  page->Heading(1, {}, "To reproduce this, from the top of the evidence", {});
  page->Listing({{{*command}}});
  Write("summary.md", summary.str());
  Write("report.json", report::ToJson(comparison));
  status_.Update(Run(root_, {"sh", "-c",
                             "find . -type f ! -name SHA256SUMS -printf '%P\\0' | LC_ALL=C sort -z | xargs "
                             "-0 sha256sum -- >SHA256SUMS"}));
  return status_.ok() ? Publish() : status_;
}

void Evidence::Write(const fs::path& name, const std::string& bytes) {
  status_.Update(WriteFile(root_ / name, bytes));
}

absl::Status Evidence::Publish() const {
  fs::path whole = root_;
  if (!ArchiveStem(destination_).empty()) {
    whole = scratch_->path() / destination_.filename();
    const absl::Status status =
        Run(scratch_->path(), {"tar", "--create", "--auto-compress", "--sort=name", "--owner=0", "--group=0",
                               "--file", whole, "--", root_.filename()});
    if (!status.ok()) return status;
  }
  std::error_code error;
  fs::rename(whole, destination_, error);
  return absl::ErrnoToStatus(error.value(), "cannot write " + destination_.string());
}

}  // namespace wavegate::cli
