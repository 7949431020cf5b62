// Chooses where barriers go, for LDS races whose two accesses have none between them.
#pragma once

#include <set>
#include <span>
#include <string>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::repair {

bool NeedsBarrier(const finding::Finding& finding);

// The instructions that a barrier goes ahead of, all where every wave passes equally often. A race that has
// no such place gets none. The wait that a barrier needs shows in the next analysis.
std::set<isa::InstructionIndex> PlaceBarriers(const cfg::Graph& graph,
                                              std::span<const finding::Finding> findings);

// Assembly, with a line for each instruction.
std::string BarrierText(const isa::Target& target);

}  // namespace wavegate::repair
