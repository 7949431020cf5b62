#include "workers/runner/versions.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/limits.h"
#include "common/base/status_macros.h"

namespace wavegate::runner {
namespace {

namespace fs = std::filesystem;

class VersionRun {
 public:
  VersionRun(std::span<const Input> inputs, const v1::CheckOptions& options, const Settings& settings)
      : inputs_(inputs), options_(options), settings_(settings), results_(inputs.size()) {
    for (const Input& input : inputs) {
      std::string& context = contexts_[input.file.path];
      context.clear();
      for (const File& sibling : input.siblings)
        absl::StrAppend(&context, sibling.name, "\n", Digest(sibling.path), "\n");
    }
  }

  absl::StatusOr<std::vector<FileResult>> Run(size_t earlier) && {
    std::map<std::string, size_t> originals;
    for (size_t i = 0; i < earlier; ++i) originals.emplace(FileKey(i), i);
    std::set<std::string> copied;
    for (size_t i = earlier; i < inputs_.size(); ++i) copied.insert(FileKey(i));
    std::vector<size_t> unchanged;
    std::vector<size_t> changed;
    for (size_t i = 0; i < earlier; ++i) (copied.contains(FileKey(i)) ? unchanged : changed).push_back(i);

    WAVEGATE_RETURN_IF_ERROR(Check(unchanged, /*recalls=*/false));
    WAVEGATE_RETURN_IF_ERROR(Check(changed, /*recalls=*/true));
    for (const size_t i : changed) Remember(i);
    std::vector<size_t> rest;
    for (size_t i = earlier; i < inputs_.size(); ++i) {
      const auto original = originals.find(FileKey(i));
      // A refusal may name its file.
      if (original == originals.end() || !results_[original->second].report.error().empty()) {
        rest.push_back(i);
        continue;
      }
      results_[i] = results_[original->second];
      results_[i].report.set_name(inputs_[i].file.name);
      results_[i].recalled = results_[i].report.kernels_size();
    }
    WAVEGATE_RETURN_IF_ERROR(Check(rest, /*recalls=*/!known_.empty()));
    return std::move(results_);
  }

 private:
  // A file that is unreadable or past the limit is like no other, and its check says why.
  const std::string& Digest(const fs::path& path) {
    const auto [entry, is_new] = digests_.try_emplace(path, path.string());
    std::error_code ignored;
    if (is_new &&
        fs::file_size(path, ignored) <= std::max(options_.limits().file_bytes(), limits::kFileBytes))
      entry->second = Sha256::OfFile(path).value_or(path.string());
    return entry->second;
  }

  std::string FileKey(size_t index) {
    const fs::path& path = inputs_[index].file.path;
    return absl::StrCat(Digest(path), path.extension().string(), "\n", contexts_.at(path));
  }

  void Remember(size_t index) {
    const FileResult& result = results_[index];
    for (const auto& [kernel, identity] : result.checked) {
      known_.try_emplace(identity.digest() + contexts_.at(inputs_[index].file.path),
                         &result.report.kernels(static_cast<int>(kernel)), identity.address());
    }
  }

  KnownKernels Recall(const Input& input, const Identities& identities) const {
    KnownKernels recalled;
    for (const auto& [kernel, identity] : identities) {
      const auto found = known_.find(identity.digest() + contexts_.at(input.file.path));
      if (found == known_.end()) continue;
      *recalled[kernel].mutable_report() = *found->second.first;
      recalled[kernel].set_address(found->second.second);
    }
    return recalled;
  }

  absl::Status Check(const std::vector<size_t>& indices, bool recalls) {
    if (indices.empty()) return absl::OkStatus();
    std::vector<Input> chosen;
    chosen.reserve(indices.size());
    for (const size_t index : indices) chosen.push_back(inputs_[index]);
    Settings settings = settings_;
    if (recalls)
      settings.recall = [this](const Input& input, const Identities& all) { return Recall(input, all); };
    WAVEGATE_ASSIGN_OR_RETURN(std::vector<FileResult> results, RunAll(chosen, options_, settings));
    for (size_t i = 0; i < indices.size(); ++i) results_[indices[i]] = std::move(results[i]);
    return absl::OkStatus();
  }

  const std::span<const Input> inputs_;
  const v1::CheckOptions& options_;
  const Settings& settings_;
  std::vector<FileResult> results_;
  std::map<fs::path, std::string> digests_;
  // By input: the names and digests of its siblings.
  std::map<fs::path, std::string> contexts_;
  // By digest and context: a report in `results_`, and where its kernel lay.
  std::map<std::string, std::pair<const v1::KernelReport*, uint64_t>> known_;
};

}  // namespace

absl::StatusOr<std::vector<FileResult>> RunVersions(std::span<const Input> inputs, size_t earlier,
                                                    const v1::CheckOptions& options,
                                                    const Settings& settings) {
  return VersionRun(inputs, options, settings).Run(earlier);
}

}  // namespace wavegate::runner
