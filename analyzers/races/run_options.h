#pragma once

#include <cstdint>
#include <vector>

#include "analyzers/emulator/core/dispatch.h"
#include "analyzers/emulator/core/simd.h"

namespace wavegate::races {

struct RunOptions {
  bool rely_on_back_pressure = true;
  bool include_info = false;
  // Every load lands at the last moment that its waits allow, so a race shows in the output.
  bool worst_case_timing = false;
  // Instructions that one workgroup may execute before the run stops with a gap.
  uint64_t workgroup_steps = 200'000'000;
  // The result does not depend on this.
  int threads = 1;
  bool count_traffic = false;
  // Nor on this.
  emulator::Simd simd = emulator::BestSimd();
  // Sorted. Where these instructions read LDS that nothing has written, they get zeroes in place of NaNs.
  std::vector<isa::InstructionIndex> zero_unwritten_lds_for;
};

}  // namespace wavegate::races
