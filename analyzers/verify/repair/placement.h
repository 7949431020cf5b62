// Chooses where waits go, so that one serves every finding that it can.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyzers/isa/program.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::repair {

// Whether it concerns registers and names a remedy. A race in memory needs the author's judgement.
bool IsRepairable(const finding::Finding& finding);

// The weakest wait that does all that these two do.
isa::Wait Strongest(isa::Wait a, const isa::Wait& b);

struct Placement {
  isa::InstructionIndex before;
  isa::Wait wait;
  // Other instructions, such as "s_nop 3". May be empty.
  std::string delay;
};

// In address order. A finding shows one of its paths, so one that these seem to serve may remain on another.
std::vector<Placement> Place(const isa::Program& program, std::span<const finding::Finding> findings);

}  // namespace wavegate::repair
