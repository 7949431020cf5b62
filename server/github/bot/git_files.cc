#include "server/github/bot/git_files.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/formats/references.h"
#include "server/github/parse/config.h"
#include "server/github/parse/paths.h"
#include "server/github/tables/runs.h"

namespace wavegate::github {
namespace {

constexpr char kLinkMode[] = "120000";
// A few trees that name each other many times stand for any number of files.
constexpr size_t kMostFiles = 1'000'000;
constexpr size_t kMostFolders = 2000;

}  // namespace

GitFiles::GitFiles(const Context& context, const std::string& repository, const bot::Config& config)
    : context_(context), api_(context.For(repository)), roots_({kConfigPath}) {
  const auto add = [&](const Globs& globs) {
    for (const std::string& glob : globs) {
      if (glob.starts_with('!')) continue;
      // A file that is named outright needs what lies beside it.
      const std::string folder = FolderOfGlob(glob);
      roots_.push_back(formats::HasKernelExtension(folder) ? FolderOf(folder) : folder);
    }
  };
  const auto add_launch = [&](const bot::Selection& selection) {
    if (!selection.launch().empty()) roots_.push_back(FolderOf(selection.launch()));
  };
  add(config.paths());
  add(config.include());
  add(config.artifacts().paths());
  for (const bot::Config::Expected& expected : config.submissions()) add(expected.paths());
  add_launch(config.selection());
  for (const bot::Config::Override& entry : config.overrides()) add_launch(entry.selection());
}

absl::StatusOr<gh::GitCommit> GitFiles::GetCommit(const std::string& sha) const {
  return api_.Get<gh::GitCommit>(api_.repository_path() + "/git/commits/" + UrlEncode(sha));
}

absl::StatusOr<Snapshot> GitFiles::Read(const std::string& commit) {
  WAVEGATE_ASSIGN_OR_RETURN(const gh::GitCommit found, GetCommit(commit));
  Snapshot snapshot;
  WAVEGATE_RETURN_IF_ERROR(List("", found.tree().sha(), snapshot));
  snapshot.store = [this](const std::string& sha) { return Store(sha); };
  return snapshot;
}

absl::StatusOr<const gh::Tree*> GitFiles::GetTree(const std::string& sha, bool recursive) {
  const std::string path =
      api_.repository_path() + "/git/trees/" + UrlEncode(sha) + (recursive ? "?recursive=1" : "");
  if (!trees_.contains(path)) {
    WAVEGATE_ASSIGN_OR_RETURN(gh::Tree tree, api_.Get<gh::Tree>(path));
    if (tree.truncated()) gh::Tree().mutable_tree()->Swap(tree.mutable_tree());
    trees_[path] = std::move(tree);
  }
  return &trees_.at(path);
}

absl::Status GitFiles::List(const std::string& folder, const std::string& sha, Snapshot& snapshot) {
  bool is_whole =
      std::ranges::any_of(roots_, [&](const std::string& root) { return IsWithin(root, folder); });
  const auto leads_there = [&](const std::string& root) { return IsWithin(folder, root); };
  if (!is_whole && std::ranges::none_of(roots_, leads_there)) return absl::OkStatus();
  WAVEGATE_ASSIGN_OR_RETURN(const gh::Tree* tree, GetTree(sha, is_whole));
  if (is_whole && tree->truncated()) {
    is_whole = false;
    WAVEGATE_ASSIGN_OR_RETURN(tree, GetTree(sha, is_whole));
  }
  if (tree->truncated() || ++folders_listed_ > kMostFolders ||
      snapshot.files.size() + snapshot.links.size() > kMostFiles) {
    return absl::OutOfRangeError(
        absl::StrCat("there are too many files to list at /", folder, "; narrow the paths in ", kConfigPath));
  }
  for (const gh::Tree::Entry& entry : tree->tree()) {
    const std::string path = folder.empty() ? entry.path() : folder + "/" + entry.path();
    if (entry.type() == "blob")
      (entry.mode() == kLinkMode ? snapshot.links : snapshot.files)[path] = entry.sha();
    if (entry.type() == "tree" && !is_whole) WAVEGATE_RETURN_IF_ERROR(List(path, entry.sha(), snapshot));
  }
  return absl::OkStatus();
}

absl::StatusOr<bot::StoredFile> GitFiles::Store(const std::string& sha) {
  std::optional<bot::StoredFile> known;
  WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
    known = store::FindGitBlob(sql, api_.repository(), sha);
    return absl::OkStatus();
  }));
  if (known) return *known;
  if (const uint64_t most = context_.quotas.unpacked_bytes; bytes_downloaded_ > most)
    return absl::OutOfRangeError(
        absl::StrCat("the files ahead of it are past the limit of ", most, " bytes"));
  FileWriter writer(context_.database());
  WAVEGATE_RETURN_IF_ERROR(api_.Download(api_.repository_path() + "/git/blobs/" + UrlEncode(sha), kRawMedia,
                                         context_.quotas.file_bytes, [&](std::string_view bytes) {
                                           bytes_downloaded_ += bytes.size();
                                           return writer.Append(bytes);
                                         }));
  WAVEGATE_ASSIGN_OR_RETURN(bot::StoredFile file, writer.Finish());
  WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
    store::AddGitBlob(sql, api_.repository(), sha, file);
    return absl::OkStatus();
  }));
  return file;
}

}  // namespace wavegate::github
