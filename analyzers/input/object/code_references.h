// The instructions that hold a distance in the code.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzers/isa/program.h"

namespace wavegate::object {

struct CodeReference {
  isa::InstructionIndex from;
  uint64_t address;
};

// Branches, calls, and the constant that is added to the result of each s_getpc_b64.
std::vector<CodeReference> CodeReferences(const isa::Program& program);

}  // namespace wavegate::object
