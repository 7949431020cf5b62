// Tells a load that starts too early from a wait that comes too late.
//
//   ds_read_b32 v1, v0              nothing ever reads this value,
//   ds_read_b32 v1, v0 offset:4     since this load overwrites it,
//   v_add_f32 v2, v2, v1            so this was meant to read the first,
//   s_waitcnt lgkmcnt(0)
//   v_add_f32 v2, v2, v1            and this the second.
//
// Such code works for as long as the second load is slow. A wait ahead of the first reader would silence the
// finding and make the result wrong every time.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "analyzers/static/cfg/graph.h"
#include "analyzers/verify/repair/path_index.h"

namespace wavegate::repair {

inline constexpr std::string_view kEarlyLoad = "early load";

// Gives each such finding the rule kEarlyLoad, and advice in place of its wait. Any other finding whose wait
// would complete such a load loses it too.
void MarkEarlyLoads(const cfg::Graph& graph, std::span<finding::Finding* const> findings);
void MarkEarlyLoads(const cfg::Graph& graph, std::vector<finding::Finding>& findings);

// The stretches of code in which a marked load must be left in flight.
class EarlyLoads {
 public:
  // Both must outlive it.
  EarlyLoads(const PathIndex& paths, std::span<const finding::Finding* const> findings);

  bool WouldComplete(isa::InstructionIndex place, const isa::Wait& wait) const;

 private:
  const PathIndex& paths_;
  std::multimap<isa::InstructionIndex, const finding::Finding*> by_place_;
};

}  // namespace wavegate::repair
