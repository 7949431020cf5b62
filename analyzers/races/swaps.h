// A compare-and-swap checks the value that it was given, so the read of that value may race with other swaps.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "analyzers/isa/program.h"

namespace wavegate::races {

// Not thread-safe.
class SwapFeeders {
 public:
  explicit SwapFeeders(const isa::Program& program);

  // Whether, on some path, what `read` loads goes into a swap on the same kind of memory, or decides a branch
  // ahead of one.
  bool Feeds(isa::InstructionIndex read);

 private:
  const isa::Program& program_;
  const bool has_swaps_;
  absl::flat_hash_map<isa::InstructionIndex, bool> known_;
};

}  // namespace wavegate::races
