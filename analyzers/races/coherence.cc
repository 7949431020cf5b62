#include "analyzers/races/coherence.h"

#include "analyzers/races/polling.h"

namespace wavegate::races {
namespace {

using isa::Instruction;
using isa::MemoryAction;

Coherence MemoryAccess(const isa::Target& target, const Instruction& in) {
  const bool scalar = in.family == isa::Family::kScalarMemory;
  const uint8_t cached = (scalar ? kScalarCache : kVectorCaches) & ~in.caches.bypasses;
  if (in.memory == MemoryAction::kAtomic) {
    const bool reaches_device = !StopsAtScope(target) || cached == 0;
    return {.marked = true, .signals = reaches_device, .compares_and_swaps = in.ComparesAndSwaps()};
  }
  if (in.memory != MemoryAction::kStore) return {.cached_in = cached, .marked = cached == 0};
  const bool stays = scalar || HasSeveralL2s(target);
  return {.cached_in = static_cast<uint8_t>(stays ? cached & ~kUnitCache : 0),
          .marked = cached == 0,
          .signals = cached == 0 || (!stays && !StopsAtScope(target))};
}

}  // namespace

Coherence CoherenceOf(const isa::Program& program, isa::InstructionIndex index) {
  const Instruction& in = program[index];
  if (in.memory == MemoryAction::kCacheControl)
    return {.invalidates = in.caches.invalidates, .writes_back = in.caches.writes_back};
  Coherence coherence = MemoryAccess(program.target, in);
  const std::optional<Loop> loop = in.destinations > 0 ? ShortLoopAround(program, index) : std::nullopt;
  if (!loop) return coherence;
  coherence.polls = Polls(program, *loop, index);
  for (isa::InstructionIndex at = loop->first; at <= loop->last; ++at) {
    coherence.loop_invalidates |= program[at].caches.invalidates;
  }
  return coherence;
}

}  // namespace wavegate::races
