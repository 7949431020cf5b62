// Finds where s_setpc_b64 and s_swappc_b64 go.
//
// Scalar constants are propagated along every path. A register may hold several values if all of them
// derive from s_getpc_b64: that is how Tensile picks an activation function far ahead of its calls.
#pragma once

#include <map>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/program.h"

namespace wavegate::cfg {

struct Jump {
  absl::InlinedVector<isa::InstructionIndex, 6> targets;
  // It jumps to the address that a call saved.
  bool returns = false;
  // On some path the address is unknown, or is not that of an instruction.
  bool unresolved = false;
};

// Has an entry for each indirect jump and each call that can be reached. A snippet may be a function, so it
// starts with a return address.
std::map<isa::InstructionIndex, Jump> ResolveJumps(const isa::Program& program, bool is_snippet);

// Whether the function at `entry` starts as the compiler's ABI demands, by waiting for every load.
bool FollowsCompilerAbi(const isa::Program& program, isa::InstructionIndex entry);

}  // namespace wavegate::cfg
