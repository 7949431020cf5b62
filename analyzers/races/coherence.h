// What an instruction does about the caches between a wave and the rest of the device, on each target.
#pragma once

#include <cstdint>

#include "analyzers/isa/program.h"

namespace wavegate::races {

using enum isa::Cache;

struct Coherence {
  // For a load: the caches from which it may take stale data. For a store or an atomic: those in which it may
  // stay, out of other workgroups' sight.
  uint8_t cached_in = 0;
  uint8_t invalidates = 0;
  uint8_t writes_back = 0;
  // It asks for coherence, by its bits or by being atomic.
  bool marked = false;
  // A store that other workgroups see in good time, as a flag must be.
  bool signals = false;
  // It stands in a short loop that has no plain store, keeps its address, and branches on its value.
  bool polls = false;
  uint8_t loop_invalidates = 0;
  bool compares_and_swaps = false;
};

Coherence CoherenceOf(const isa::Program& program, isa::InstructionIndex index);

}  // namespace wavegate::races
