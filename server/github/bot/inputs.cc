#include "server/github/bot/inputs.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/formats/references.h"
#include "server/github/bot/context.h"
#include "server/github/parse/config.h"
#include "server/github/parse/paths.h"

namespace wavegate::github {
namespace {

constexpr size_t kMostFiles = 10'000;
// Each input repeats its launch file, its shapes and the names of what it includes.
constexpr size_t kMostPlanBytes = 64 << 20;
constexpr int kMostSiblings = 256;
constexpr uint64_t kMostLaunchBytes = 1 << 20;

struct Candidate {
  v1::Input input;
  // By sibling's name.
  std::map<std::string, std::string> included;
  bool stands_alone = true;
};

using Candidates = std::map<std::string, absl::StatusOr<Candidate>>;

absl::Status Concerning(const std::string& path, const absl::Status& status) {
  if (status.ok() || IsTransient(status)) return status;
  return absl::FailedPreconditionError(absl::StrCat(path, " cannot be read: ", status.message()));
}

std::vector<std::string> TensilePaths(const Snapshot& side, const std::string& path) {
  const std::filesystem::path folder = FolderOf(path);
  std::vector<std::string> paths =
      formats::TensileNames(std::filesystem::path(path).stem(),
                            [&](const std::string& name) { return side.files.contains(folder / name); });
  for (std::string& name : paths) name = folder / name;
  return paths;
}

class Planner {
 public:
  Planner(store::Database& database, const Snapshot& before, const Snapshot& after, const bot::Config& config,
          const bot::Selection& request)
      : database_(database),
        before_(before),
        after_(after),
        config_(config),
        request_(request),
        changed_(ChangedPaths(before, after)) {
    for (std::string path : changed_) {
      while (changed_folders_.insert(path = FolderOf(path)).second) {
      }
    }
  }

  absl::StatusOr<Plan> Run() {
    WAVEGATE_ASSIGN_OR_RETURN(Candidates earlier, Gather(before_));
    WAVEGATE_ASSIGN_OR_RETURN(const Candidates later, Gather(after_));
    Plan plan;
    for (const auto& [path, id] : after_.links) {
      if (!IsWanted(path) || !changed_.contains(path)) continue;
      plan.problems.push_back(path + " is a symbolic link, which is not followed");
      earlier.erase(path);
    }
    for (const auto& [path, candidate] : later) {
      const auto old = earlier.find(path);
      if (!candidate.ok()) plan.problems.emplace_back(candidate.status().message());
      // Left in, the earlier version would pass for one that was removed.
      if (!candidate.ok() ||
          (old != earlier.end() && old->second.ok() &&
           old->second->input.SerializeAsString() == candidate->input.SerializeAsString())) {
        earlier.erase(path);
        continue;
      }
      AddInputs(candidate->input, *plan.part.mutable_after());
      AddSources(*candidate, plan.part);
    }
    for (const auto& [path, candidate] : earlier) {
      if (candidate.ok()) AddInputs(candidate->input, *plan.part.mutable_before());
      if (!candidate.ok())
        plan.notes.push_back(absl::StrCat("at the merge base, ", candidate.status().message()));
    }
    return plan;
  }

 private:
  bool IsWanted(const std::string& path) const {
    return formats::HasKernelExtension(path) && Matches(config_.paths(), path);
  }

  bot::Selection SelectionOf(const std::string& path) const {
    bot::Selection selection = SelectionFor(config_, path);
    Override(request_, selection);
    return selection;
  }

  // Told without a download. A source can include only what is within its folder or an include folder.
  bool MayDiffer(const std::string& path) const {
    const auto is_changed = [&](const std::string& other) { return changed_.contains(other); };
    const auto has_change = [&](const std::string& folder) { return changed_folders_.contains(folder); };
    const std::string launch = SelectionOf(path).launch();
    if (is_changed(path) || (!launch.empty() && (after_.tree != nullptr || has_change(FolderOf(launch)))))
      return true;
    if (!formats::HasCodeObjectExtension(path))
      return has_change(FolderOf(path)) || std::ranges::any_of(config_.include(), has_change);
    return std::ranges::any_of(TensilePaths(before_, path), is_changed) ||
           std::ranges::any_of(TensilePaths(after_, path), is_changed);
  }

  absl::StatusOr<Candidates> Gather(const Snapshot& side) {
    std::vector<std::string> paths;
    for (const auto& [path, id] : side.files) {
      if (IsWanted(path) && MayDiffer(path)) paths.push_back(path);
    }
    if (paths.size() > kMostFiles) {
      return absl::OutOfRangeError(absl::StrCat("the change may affect ", paths.size(),
                                                " kernel files, which is past the limit of ", kMostFiles));
    }
    Candidates candidates;
    std::set<std::string> included;
    for (const std::string& path : paths) {
      const absl::StatusOr<Candidate>& candidate = candidates[path] = Describe(side, path);
      if (IsTransient(candidate.status())) return candidate.status();
      if (!candidate.ok()) continue;
      const bot::Selection selection = SelectionOf(path);
      plan_bytes_ += (candidate->input.ByteSizeLong() + selection.ByteSizeLong()) *
                     std::max(selection.targets_size(), 1);
      if (plan_bytes_ > kMostPlanBytes) {
        return absl::OutOfRangeError(
            absl::StrCat("it takes more than ", kMostPlanBytes,
                         " bytes to describe the affected files and their settings"));
      }
      for (const auto& [name, part] : candidate->included) included.insert(part);
    }
    // These are checked as parts of others.
    std::erase_if(candidates, [&](const auto& entry) {
      return included.contains(entry.first) && entry.second.ok() && !entry.second->stands_alone;
    });
    return candidates;
  }

  absl::StatusOr<bot::StoredFile> Store(const Snapshot& side, const std::string& path) {
    const std::string& id = side.files.at(path);
    if (!stored_.contains(id)) stored_[id] = side.store(id);
    WAVEGATE_RETURN_IF_ERROR(Concerning(path, stored_.at(id).status()));
    return stored_.at(id);
  }

  absl::Status AddSibling(const Snapshot& side, const std::string& name, const std::string& path,
                          v1::Input& input) {
    WAVEGATE_ASSIGN_OR_RETURN(const bot::StoredFile file, Store(side, path));
    v1::File& sibling = *input.add_siblings();
    sibling.set_name(name);
    sibling.set_sha256(file.sha256());
    return absl::OkStatus();
  }

  absl::StatusOr<Candidate> Describe(const Snapshot& side, const std::string& path) {
    WAVEGATE_ASSIGN_OR_RETURN(const bot::StoredFile file, Store(side, path));
    Candidate candidate;
    candidate.input.mutable_file()->set_name(path);
    candidate.input.mutable_file()->set_sha256(file.sha256());
    if (formats::HasCodeObjectExtension(path)) {
      for (const std::string& other : TensilePaths(side, path))
        WAVEGATE_RETURN_IF_ERROR(
            AddSibling(side, std::filesystem::path(other).filename(), other, candidate.input));
    } else {
      candidate.stands_alone = file.stands_alone();
      WAVEGATE_RETURN_IF_ERROR(AddIncludes(side, path, candidate));
    }
    WAVEGATE_RETURN_IF_ERROR(AddLaunch(side, SelectionOf(path).launch(), candidate.input));
    return candidate;
  }

  // By the rules of `check`. What is not found is left for the engine to complain about.
  absl::Status AddIncludes(const Snapshot& side, const std::string& source, Candidate& candidate) {
    std::vector<std::string> roots = {FolderOf(source)};
    roots.insert(roots.end(), config_.include().begin(), config_.include().end());
    std::vector<std::string> includers = {source};
    for (size_t done = 0; done < includers.size(); ++done) {
      std::vector<std::string> folders = roots;
      folders.push_back(FolderOf(includers[done]));
      WAVEGATE_ASSIGN_OR_RETURN(const bot::StoredFile file, Store(side, includers[done]));
      for (const std::string& name : file.includes()) {
        for (const std::string& folder : folders) {
          const std::string path = Resolve(folder, name).value_or("");
          const auto holds_it = [&](const std::string& root) { return IsWithin(root, path); };
          if (!side.files.contains(path) || std::ranges::none_of(roots, holds_it) ||
              candidate.input.siblings_size() == kMostSiblings ||
              !candidate.included.emplace(name, path).second) {
            continue;
          }
          WAVEGATE_RETURN_IF_ERROR(AddSibling(side, name, path, candidate.input));
          includers.push_back(path);
          // Sources that include each other stay, or neither would be checked.
          candidate.stands_alone |= path == source;
        }
      }
    }
    return absl::OkStatus();
  }

  // A launch file describes the kernel beside it, so each side has its own. A merge base may predate it.
  absl::Status AddLaunch(const Snapshot& side, const std::string& path, v1::Input& input) {
    if (path.empty()) return absl::OkStatus();
    const Snapshot& own = side.tree == nullptr ? side : *side.tree;
    const Snapshot& later = after_.tree == nullptr ? after_ : *after_.tree;
    const Snapshot& holder = own.files.contains(path) ? own : later;
    if (!holder.files.contains(path))
      return absl::NotFoundError(input.file().name() + " lacks its launch file, " + path);
    WAVEGATE_ASSIGN_OR_RETURN(const bot::StoredFile file, Store(holder, path));
    const absl::StatusOr<std::string> text = ReadWhole(database_, file.sha256(), kMostLaunchBytes);
    WAVEGATE_RETURN_IF_ERROR(Concerning(path, text.status()));
    v1::ReplayOptions& replay = *input.mutable_options()->mutable_replay();
    replay.set_launch(WithoutInvalidUtf8(std::string(WithoutByteOrderMark(*text))));
    replay.set_launch_name(path);
    // The options could not tell it from no launch file at all.
    if (replay.launch().empty()) return absl::InvalidArgumentError("the launch file " + path + " is empty");
    const std::vector<std::string> arrays = formats::ArrayNames(replay.launch());
    for (const std::string& name : std::set(arrays.begin(), arrays.end())) {
      const std::string array = Resolve(FolderOf(path), name).value_or("");
      if (holder.files.contains(array)) WAVEGATE_RETURN_IF_ERROR(AddSibling(holder, name, array, input));
    }
    return absl::OkStatus();
  }

  // One for each target.
  void AddInputs(v1::Input input, bot::Part::Job& job) const {
    bot::Selection selection = SelectionOf(input.file().name());
    v1::CheckOptions& options = *input.mutable_options();
    *options.mutable_kernels() = selection.kernels();
    *options.mutable_shapes() = selection.shapes();
    *options.mutable_assume() = selection.assume();
    options.set_skip_other_targets(true);
    // A warning that only the shortened list had hidden must not pass for a new one.
    options.set_all_warnings(true);
    if (selection.targets().empty()) selection.add_targets("");
    for (const std::string& target : selection.targets()) {
      options.set_arch(target);
      *job.mutable_request()->add_inputs() = input;
    }
  }

  static void AddSources(const Candidate& candidate, bot::Part& part) {
    const std::string& input = candidate.input.file().name();
    if (formats::HasCodeObjectExtension(input)) return;
    std::map<std::string, std::string> paths = candidate.included;
    paths[""] = input;
    for (const auto& [name, path] : paths) {
      bot::Part::Source& source = *part.add_sources();
      source.set_input(input);
      source.set_name(name);
      source.set_path(path);
    }
  }

  store::Database& database_;
  const Snapshot& before_;
  const Snapshot& after_;
  const bot::Config& config_;
  const bot::Selection& request_;
  const std::set<std::string> changed_;
  // Those with a change at any depth.
  std::set<std::string> changed_folders_;
  std::map<std::string, absl::StatusOr<bot::StoredFile>> stored_;
  size_t plan_bytes_ = 0;
};

}  // namespace

absl::StatusOr<Plan> PlanInputs(store::Database& database, const Snapshot& before, const Snapshot& after,
                                const bot::Config& config, const bot::Selection& request) {
  return Planner(database, before, after, config, request).Run();
}

}  // namespace wavegate::github
