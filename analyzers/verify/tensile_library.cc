#include "analyzers/verify/tensile_library.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "analyzers/object/input.h"
#include "analyzers/tensile/library_file.h"
#include "analyzers/tensile/recognize.h"

namespace wavegate::verify {

absl::StatusOr<TensileLibrary> TensileLibrary::Open(std::span<const object::CodeObject> code_objects,
                                                    std::span<const object::InputFile> siblings,
                                                    const v1::CheckOptions& options) {
  TensileLibrary library;
  const object::InputFile* dat = nullptr;
  for (const object::InputFile& sibling : siblings) {
    if (dat == nullptr && absl::EndsWithIgnoreCase(sibling.name, ".dat")) dat = &sibling;
    if (sibling.name.starts_with("Kernels.so")) library.helper_file_ = sibling;
  }
  if (dat == nullptr) {
    if (options.solutions().empty()) return library;
    return absl::NotFoundError("--solution needs the .dat file of the same name beside the code object");
  }
  absl::StatusOr<std::vector<tensile::Solution>> solutions = tensile::ReadSolutions(dat->bytes);
  if (!solutions.ok()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is not a Tensile library: %s; replace it, or move it away", dat->name,
                        solutions.status().message()));
  }
  if (absl::Status status = library.Select(*std::move(solutions), code_objects, options, dat->name);
      !status.ok()) {
    return status;
  }
  return library;
}

absl::Status TensileLibrary::Select(std::vector<tensile::Solution> solutions,
                                    std::span<const object::CodeObject> code_objects,
                                    const v1::CheckOptions& options, const std::string& file_name) {
  std::set<std::string_view> kernels;
  for (const object::CodeObject& code_object : code_objects) {
    for (const object::Kernel& kernel : code_object.kernels) kernels.insert(kernel.name);
  }
  const std::set<uint32_t> wanted(options.solutions().begin(), options.solutions().end());
  std::set<uint32_t> present;
  for (tensile::Solution& solution : solutions) {
    if (!kernels.contains(solution.kernel)) continue;
    const uint32_t index = solution.index.value_or(0);
    present.insert(index);
    if (wanted.empty() || wanted.contains(index)) by_kernel_[solution.kernel].push_back(std::move(solution));
  }
  const auto missing = std::ranges::find_if(wanted, [&](uint32_t index) { return !present.contains(index); });
  if (missing == wanted.end()) return absl::OkStatus();
  const std::string message = absl::StrFormat(
      "no kernel of this file has solution %d; %s lists %s", *missing, file_name,
      present.empty() ? "none for them" : absl::StrFormat("%d to %d", *present.begin(), *present.rbegin()));
  return by_kernel_.empty() ? absl::NotFoundError(message) : absl::InvalidArgumentError(message);
}

std::span<const tensile::Solution> TensileLibrary::Listed(const object::Kernel& kernel) const {
  const auto found = by_kernel_.find(kernel.name);
  if (found == by_kernel_.end()) return {};
  return found->second;
}

std::vector<tensile::Solution> TensileLibrary::SolutionsOf(const object::Kernel& kernel) const {
  if (const auto listed = Listed(kernel); !listed.empty()) return {listed.begin(), listed.end()};
  if (std::optional<tensile::Solution> solution = tensile::Recognize(kernel)) return {*std::move(solution)};
  return {};
}

// A file that does not load has no kernels, and the plan then says what it did without.
void TensileLibrary::LoadHelpers() {
  if (!helper_file_) return;
  absl::StatusOr<object::CodeObject> loaded = object::LoadCodeObject(*helper_file_);
  helper_file_.reset();
  if (!loaded.ok()) return;
  for (size_t i = 0; i < loaded->kernels.size(); ++i) helper_indices_[loaded->kernels[i].name] = i;
  helpers_ = *std::move(loaded);
}

std::optional<launch::KernelRef> TensileLibrary::FindHelper(const isa::Target& target,
                                                            const std::string& name) {
  LoadHelpers();
  const auto found = helper_indices_.find(name);
  if (!helpers_ || helpers_->target.processor != target.processor || found == helper_indices_.end()) {
    return std::nullopt;
  }
  return launch::KernelRef{&*helpers_, &helpers_->kernels[found->second]};
}

}  // namespace wavegate::verify
