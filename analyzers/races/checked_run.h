// Replays a dispatch with every race detector listening.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzers/emulator/core/dispatch.h"
#include "analyzers/emulator/core/memory.h"
#include "analyzers/races/run_options.h"
#include "analyzers/races/traffic.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::races {

struct RunResult {
  finding::Findings found;
  // Reads of LDS that nothing had written. One is a hazard only if the output changes when it reads zeroes.
  std::vector<finding::Finding> unwritten_lds_reads;
  // False if a gap or a deadlock stopped it, which leaves the output partial.
  bool completed = false;
  uint64_t instructions = 0;
  // By instruction index: whether any wave executed it.
  std::vector<bool> executed;
  // By instruction index. Empty without `count_traffic`.
  std::vector<Traffic> traffic;
};

RunResult RunChecked(const emulator::Dispatch& dispatch, emulator::Memory& memory, const RunOptions& options);

}  // namespace wavegate::races
