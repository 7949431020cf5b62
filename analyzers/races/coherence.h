// What an access does about the caches between a wave and the rest of the device, on each target.
#pragma once

#include <cstdint>

#include "analyzers/isa/instruction.h"

namespace wavegate::races {

using enum isa::Cache;

struct Coherence {
  // For a load: the caches from which it may take stale data. For a store or an atomic: those in which it may
  // stay, out of other workgroups' sight.
  uint8_t cached_in = 0;
  // It asks for coherence with the whole device, by its bits or by being atomic.
  bool is_coherent = false;
  // It asks for coherence with its own workgroup at least.
  bool is_coherent_in_workgroup = false;
  // A store that other workgroups see in good time, as a flag must be.
  bool signals = false;
};

Coherence CoherenceOf(const isa::Target& target, const isa::Instruction& access);

}  // namespace wavegate::races
