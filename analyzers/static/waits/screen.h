// The fast half of the register check: one dataflow pass that clears most loads for good.
//
// The state is the list of destinations in flight, each with its queue and age. Where paths meet it keeps
// their union and the smallest age. Of the instructions that may have issued a load it keeps only the first
// and the last, so its size is bounded by the register file and the pass is linear in the kernel's length.
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "analyzers/static/cfg/graph.h"
#include "analyzers/static/waits/options.h"

namespace wavegate::waits {

// Instructions from `first` to `last`, both included.
struct Stretch {
  isa::InstructionIndex first, last;

  bool Contains(isa::InstructionIndex index) const { return index >= first && index <= last; }
  void Cover(Stretch other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
  bool operator==(const Stretch&) const = default;
};

// Where the loads lie whose destination may be touched while they are in flight, by its first register.
using SuspectLoads = absl::flat_hash_map<isa::Register, Stretch>;

SuspectLoads ScreenLoads(const cfg::Graph& graph, const StaticOptions& options);

}  // namespace wavegate::waits
