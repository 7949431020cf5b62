// Chooses where waits go, so that one serves every finding that it can.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::repair {

enum class Aim : uint8_t {
  // One wait ahead of the first of a run of consumers, strong enough for them all.
  kFewestEdits,
  // A wait ahead of each consumer that needs more than the one before.
  kWeakestWaits,
};

// Whether it names a remedy, and concerns registers or LDS. A race in global memory needs the author's
// judgement.
bool IsRepairable(const finding::Finding& finding);

// The weakest wait that does all that these two do.
isa::Wait Strongest(isa::Wait a, const isa::Wait& b);

struct Placement {
  // Assembly, with a line for each instruction.
  std::string Text(const isa::Target& target) const;

  isa::InstructionIndex before;
  isa::Wait wait;
  // Other instructions, such as "s_nop 3". May be empty.
  std::string delay;
  // A barrier follows those.
  bool barrier = false;
  // Indices into the findings.
  std::vector<size_t> serves;
};

// In address order. A finding in registers shows one of its paths, so one that these seem to serve may remain
// on another. `earlier` are the waits that former rounds put in, which cost no further edit to strengthen. No
// placement completes an early load that is among the findings.
std::vector<Placement> Place(const cfg::Graph& graph, std::span<const finding::Finding> findings, Aim aim,
                             std::span<const isa::InstructionIndex> earlier);

}  // namespace wavegate::repair
