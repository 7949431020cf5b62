#include "analyzers/verify/tensile_library.h"

#include <utility>

#include "analyzers/input/object/input.h"
#include "analyzers/launch/tensile/recognize.h"
#include "analyzers/verify/library_description.h"
#include "common/base/status_macros.h"

namespace wavegate::verify {

absl::StatusOr<TensileLibrary> TensileLibrary::Open(std::span<const object::CodeObject> code_objects,
                                                    std::span<const object::InputFile> siblings,
                                                    const v1::CheckOptions& options) {
  TensileLibrary library;
  for (const object::InputFile& sibling : siblings) {
    if (sibling.name.starts_with("Kernels.so")) library.helper_file_ = sibling;
  }
  absl::StatusOr<std::vector<tensile::Solution>> solutions = SelectSolutions(siblings, options);
  if (!solutions.ok()) return solutions.status();
  if (options.solutions().empty())
    WAVEGATE_RETURN_IF_ERROR(CheckDescribes(siblings, *solutions, code_objects));
  for (tensile::Solution& solution : *solutions)
    library.by_kernel_[solution.kernel].push_back(std::move(solution));
  return library;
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
