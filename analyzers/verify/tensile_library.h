// What the files beside a Tensile code object say: its solutions, and the kernels that run around them.
//
// Not thread-safe.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/launch/tensile/solution.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::verify {

class TensileLibrary {
 public:
  // Keeps the solutions that the options select. The siblings' bytes must outlive it.
  static absl::StatusOr<TensileLibrary> Open(std::span<const object::CodeObject> code_objects,
                                             std::span<const object::InputFile> siblings,
                                             const v1::CheckOptions& options);

  // Those that the .dat file lists for the kernel.
  std::span<const tensile::Solution> Listed(const object::Kernel& kernel) const;
  // Those, or else the one that the kernel itself describes. Empty if it is not a Tensile GEMM.
  std::vector<tensile::Solution> SolutionsOf(const object::Kernel& kernel) const;

  // The Kernels.so file is read at the first call.
  std::optional<launch::KernelRef> FindHelper(const isa::Target& target, const std::string& name);

 private:
  void LoadHelpers();

  std::map<std::string, std::vector<tensile::Solution>, std::less<>> by_kernel_;
  std::optional<object::InputFile> helper_file_;  // Until it is read.
  std::optional<object::CodeObject> helpers_;
  std::map<std::string, size_t> helper_indices_;
};

}  // namespace wavegate::verify
