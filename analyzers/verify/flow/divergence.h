// Where the waves of a workgroup may not all pass equally often, so that a barrier would pair with the wrong
// one.
#pragma once

#include <vector>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::flow {

// By instruction. It errs towards true.
std::vector<bool> MayDiverge(const cfg::Graph& graph);

}  // namespace wavegate::flow
