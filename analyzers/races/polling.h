// Recognises the loops in which a wave waits for another to change memory.
#pragma once

#include <optional>
#include <vector>

#include "analyzers/isa/program.h"

namespace wavegate::races {

struct Loop {
  isa::InstructionIndex first;
  isa::InstructionIndex last;  // The branch back.
};

// The innermost loop round an instruction, if it is short and has no plain store outside LDS.
std::optional<Loop> ShortLoopAround(const isa::Program& program, isa::InstructionIndex access);

// Whether the access has the same operands on every trip, and the loop branches on what it reads. A
// comparison with a count of the trips only makes it a bound.
bool Polls(const isa::Program& program, Loop loop, isa::InstructionIndex access);

enum class FlagRole : uint8_t {
  kNone,
  kPolls,     // It waits for a flag or a lock. A swap whose operands change is only retried, and does not.
  kCountsIn,  // An atomic on a counter, with a branch on its result being equal to something.
};

// Of each DS instruction, by index. Empty if none has a role.
std::vector<FlagRole> LdsFlagRoles(const isa::Program& program);

}  // namespace wavegate::races
