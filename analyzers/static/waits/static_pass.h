// The static check of waits: every path of one kernel, with no knowledge of addresses.
#pragma once

#include "analyzers/isa/program.h"
#include "analyzers/static/cfg/graph.h"
#include "analyzers/static/waits/options.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::waits {

// Thread-safe.
finding::Findings RunStaticPass(const isa::Program& program, const StaticOptions& options);
// For a caller that needs the graph too.
finding::Findings RunStaticPass(const cfg::Graph& graph, const StaticOptions& options);

}  // namespace wavegate::waits
