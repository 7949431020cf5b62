#include "analyzers/races/coherence.h"

#include "analyzers/races/polling.h"
#include "analyzers/races/swaps.h"

namespace wavegate::races {
namespace {

using isa::Generation;
using isa::Instruction;
using isa::MemoryAction;

constexpr uint8_t kVectorCaches = kUnitCache | kOuterCache;
constexpr int kEngineScope = 1;
constexpr int kDeviceScope = 2;

bool IsGfx12(const isa::Target& target) { return target.generation() >= Generation::kGfx12; }

// The caches that an instruction's scope bits reach past.
uint8_t Bypassed(const isa::Target& target, const Instruction& in) {
  if (in.family == isa::Family::kScalarMemory)
    return in.Has("glc") || in.Get("scope") >= kDeviceScope ? kScalarCache : 0;
  if (IsGfx12(target))
    return in.Get("scope") >= kDeviceScope ? kVectorCaches : in.Get("scope") == kEngineScope ? kUnitCache : 0;
  if (HasSeveralL2s(target)) return in.Has("sc1") ? kVectorCaches : 0;
  if (!in.Has("glc")) return 0;
  return target.generation() == Generation::kGfx103 && !in.Has("dlc") ? kUnitCache : kVectorCaches;
}

Coherence CacheControl(const isa::Target& target, const Instruction& in) {
  const std::string_view name = in.mnemonic;
  Coherence coherence;
  if (name.starts_with("buffer_wbinvl1")) coherence.invalidates = kVectorCaches;
  if (name == "buffer_gl0_inv") coherence.invalidates = kUnitCache;
  if (name == "buffer_gl1_inv") coherence.invalidates = kOuterCache;
  if (name == "buffer_inv" || name == "global_inv" || name == "global_wbinv")
    coherence.invalidates = Bypassed(target, in) | (in.Has("sc0") ? kUnitCache : 0);
  if (name == "buffer_wbl2") coherence.writes_back = Bypassed(target, in);
  if (name.starts_with("s_dcache_inv")) coherence.invalidates = kScalarCache;
  if (name.starts_with("s_dcache_wb")) coherence.writes_back = kScalarCache;
  return coherence;
}

Coherence MemoryAccess(const isa::Target& target, const Instruction& in) {
  const bool scalar = in.family == isa::Family::kScalarMemory;
  const uint8_t cached = (scalar ? kScalarCache : kVectorCaches) & ~Bypassed(target, in);
  if (in.memory == MemoryAction::kAtomic) {
    const bool reaches_device = !IsGfx12(target) || cached == 0;
    return {.marked = true, .signals = reaches_device, .compares_and_swaps = ComparesAndSwaps(in)};
  }
  if (in.memory != MemoryAction::kStore) return {.cached_in = cached, .marked = cached == 0};
  // Vector caches write through, but for the L2s of a device that has several.
  const bool stays = scalar || HasSeveralL2s(target);
  return {.cached_in = static_cast<uint8_t>(stays ? cached & ~kUnitCache : 0),
          .marked = cached == 0,
          .signals = cached == 0 || (!stays && !IsGfx12(target))};
}

}  // namespace

bool HasSeveralL2s(const isa::Target& target) {
  return target.generation() == Generation::kGfx942 || target.generation() == Generation::kGfx950;
}

Coherence CoherenceOf(const isa::Program& program, isa::InstructionIndex index) {
  const Instruction& in = program[index];
  if (in.memory == MemoryAction::kCacheControl) return CacheControl(program.target, in);
  Coherence coherence = MemoryAccess(program.target, in);
  const std::optional<Loop> loop = in.destinations > 0 ? ShortLoopAround(program, index) : std::nullopt;
  if (!loop) return coherence;
  coherence.polls = Polls(program, *loop, index);
  for (isa::InstructionIndex at = loop->first; at <= loop->last; ++at) {
    if (program[at].memory == MemoryAction::kCacheControl)
      coherence.loop_invalidates |= CacheControl(program.target, program[at]).invalidates;
  }
  return coherence;
}

const char* DeviceScopeText(const isa::Target& target, const Instruction& access) {
  if (IsGfx12(target)) return "scope:SCOPE_DEV";
  if (access.family == isa::Family::kScalarMemory) return "glc";
  if (HasSeveralL2s(target)) return "sc1";
  return target.generation() == Generation::kGfx103 ? "glc dlc" : "glc";
}

const char* InvalidateText(const isa::Target& target, uint8_t caches) {
  if (caches == kScalarCache) return "s_dcache_inv";
  if (IsGfx12(target))
    return caches == kUnitCache ? "global_inv scope:SCOPE_SE" : "global_inv scope:SCOPE_DEV";
  if (HasSeveralL2s(target)) return caches == kUnitCache ? "buffer_inv sc0" : "buffer_inv sc1";
  if (target.IsGfx9()) return "buffer_wbinvl1_vol";
  if (caches == kVectorCaches) return "buffer_gl1_inv\nbuffer_gl0_inv";
  return caches == kUnitCache ? "buffer_gl0_inv" : "buffer_gl1_inv";
}

const char* WriteBackText(uint8_t caches) {
  return caches == kScalarCache ? "s_dcache_wb" : "buffer_wbl2 sc1";
}

}  // namespace wavegate::races
