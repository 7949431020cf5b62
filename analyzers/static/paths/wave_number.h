// Bounds the scalars that a kernel derives from its work-item id, such as a wave's number in its workgroup.
// Hand-written kernels give each wave its own branch, or its own registers, by that number.
#pragma once

#include <cstdint>
#include <map>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::paths {

// What v0 holds when a wave starts.
struct WorkItemIds {
  // 0 if it is not known.
  uint32_t max_workgroup_size = 0;
  // Whether the ids in y and z may lie above bit 9.
  bool may_be_packed = true;
};

// The largest result of each v_readfirstlane_b32 for which one is known.
std::map<isa::InstructionIndex, uint32_t> BoundLaneReads(const cfg::Graph& graph, WorkItemIds ids);

}  // namespace wavegate::paths
