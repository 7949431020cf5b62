// The analysis that judges each attempt at repairing one kernel.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "analyzers/static/waits/static_pass.h"

namespace wavegate::repair {

struct Checks {
  waits::StaticOptions options;
  // The check of LDS, with a gap if it leaves an access unchecked. Empty leaves LDS races alone.
  std::function<finding::Findings(const cfg::Graph&)> lds;
  bool adds_barriers = false;
  // Whether a finding is to be left alone. May be empty.
  using Predicate = std::function<bool(const finding::Finding&)>;
  std::function<Predicate(const isa::Program&)> accepts;
};

struct Analysis {
  // Those that are to be repaired, and the early loads.
  std::vector<finding::Finding> findings;
  // Of the check of waits: its gaps, and those with its errors and warnings, whether or not to be repaired.
  size_t gaps = 0;
  size_t faults = 0;
  // The same two for the check of LDS.
  size_t lds_gaps = 0;
  size_t lds_faults = 0;
};

Analysis Analyse(const cfg::Graph& graph, const Checks& checks);

}  // namespace wavegate::repair
