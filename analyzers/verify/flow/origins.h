// What the operands of each instruction are made from. No register's number enters into it, so it stays the
// same when registers are renumbered or arithmetic is rearranged.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::flow {

// A set. Each of its other bits stands for some words of the kernel's arguments.
using Origins = uint64_t;
// The value may differ between the waves of a workgroup.
inline constexpr Origins kWave = 1;
// It was read from LDS or by a vector load.
inline constexpr Origins kLoaded = 2;

// By instruction, for all that it reads. Whatever an instruction in `differs` writes has kWave. Empty if
// the kernel has too many blocks to follow.
std::vector<Origins> OriginsOfOperands(const cfg::Graph& graph, const std::vector<bool>& differs = {});

}  // namespace wavegate::flow
