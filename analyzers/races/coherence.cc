#include "analyzers/races/coherence.h"

namespace wavegate::races {

Coherence CoherenceOf(const isa::Target& target, const isa::Instruction& access) {
  const bool scalar = access.family == isa::Family::kScalarMemory;
  const uint8_t cached = (scalar ? kScalarCache : kVectorCaches) & ~access.caches.bypasses;
  if (access.memory == isa::MemoryAction::kAtomic) {
    return {.is_coherent = true,
            .is_coherent_in_workgroup = true,
            .signals = !StopsAtScope(target) || cached == 0};
  }
  Coherence coherence{.cached_in = cached,
                      .is_coherent = cached == 0,
                      .is_coherent_in_workgroup = cached == 0 || access.caches.has_workgroup_scope ||
                                                  (access.caches.bypasses & kUnitCache) != 0};
  if (access.memory != isa::MemoryAction::kStore) return coherence;
  const bool stays = scalar || HasSeveralL2s(target);
  coherence.cached_in = stays ? cached & ~kUnitCache : 0;
  coherence.signals = cached == 0 || (!stays && !StopsAtScope(target));
  return coherence;
}

}  // namespace wavegate::races
