#include "analyzers/races/coherence.h"

#include <algorithm>

namespace wavegate::races {
namespace {

using isa::Generation;
using isa::Instruction;
using isa::MemoryAction;

constexpr uint8_t kVectorCaches = kUnitCache | kOuterCache;
constexpr int kEngineScope = 1;
constexpr int kDeviceScope = 2;
constexpr isa::InstructionIndex kLongestPollingLoop = 48;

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
    return {.marked = true,
            .signals = reaches_device,
            .compares_and_swaps = in.mnemonic.find("cmpswap") != std::string::npos};
  }
  if (in.memory != MemoryAction::kStore) return {.cached_in = cached, .marked = cached == 0};
  // Vector caches write through, but for the L2s of a device that has several.
  const bool stays = scalar || HasSeveralL2s(target);
  return {.cached_in = static_cast<uint8_t>(stays ? cached & ~kUnitCache : 0),
          .marked = cached == 0,
          .signals = cached == 0 || (!stays && !IsGfx12(target))};
}

// Whether a loop works out the same address on every trip: none of the registers that it comes from both
// changes in the loop and carries its old value round.
bool KeepsAddress(const isa::Program& program, isa::InstructionIndex first, isa::InstructionIndex access,
                  isa::InstructionIndex last) {
  std::vector<isa::Register> needed;
  const auto need_sources = [&](const Instruction& in) {
    for (const isa::RegisterAccess& source : in.accesses) {
      if (source.mode != isa::RegisterAccess::kRead || source.reg.first == isa::kExec) continue;
      for (int reg = source.reg.first; reg < source.reg.end(); ++reg) needed.push_back(reg);
    }
  };
  need_sources(program[access]);
  for (isa::InstructionIndex at = access; at-- > first;) {
    if (std::erase_if(needed, [&](isa::Register reg) { return program[at].Writes({reg, 1}); }) > 0)
      need_sources(program[at]);
  }
  for (isa::InstructionIndex at = first; at <= last; ++at) {
    if (std::ranges::any_of(needed, [&](isa::Register reg) { return program[at].Writes({reg, 1}); }))
      return false;
  }
  return true;
}

// Whether the value read reaches one of the loop's branches within a trip.
bool DecidesBranch(const isa::Program& program, isa::InstructionIndex first, isa::InstructionIndex access,
                   isa::InstructionIndex last) {
  std::vector<isa::RegisterRange> derived;
  const isa::InstructionIndex length = last + 1 - first;
  for (isa::InstructionIndex step = 0; step < length; ++step) {
    const Instruction& in = program[first + (access - first + step) % length];
    if (step > 0 &&
        std::ranges::none_of(derived, [&](isa::RegisterRange range) { return in.Reads(range); })) {
      std::erase_if(derived, [&](isa::RegisterRange range) { return range.count == 1 && in.Writes(range); });
      continue;
    }
    if (in.flow == isa::Flow::kConditionalBranch) return true;
    for (const isa::RegisterAccess& result : in.accesses) {
      if (result.mode != isa::RegisterAccess::kRead) derived.push_back(result.reg);
    }
  }
  return false;
}

void FindPollingLoop(const isa::Program& program, isa::InstructionIndex access, Coherence& coherence) {
  for (isa::InstructionIndex last = access + 1; last < std::min(program.size(), access + kLongestPollingLoop);
       ++last) {
    if (program[last].flow != isa::Flow::kBranch && program[last].flow != isa::Flow::kConditionalBranch)
      continue;
    const auto first = program.BranchTarget(last);
    if (!first || *first > access) continue;
    if (last - *first >= kLongestPollingLoop) return;
    for (isa::InstructionIndex at = *first; at <= last; ++at) {
      const Instruction& in = program[at];
      if (in.memory == MemoryAction::kStore && in.family != isa::Family::kLds) return;
      if (in.memory == MemoryAction::kCacheControl)
        coherence.loop_invalidates |= CacheControl(program.target, in).invalidates;
    }
    coherence.polls =
        KeepsAddress(program, *first, access, last) && DecidesBranch(program, *first, access, last);
    return;
  }
}

}  // namespace

bool HasSeveralL2s(const isa::Target& target) {
  return target.generation() == Generation::kGfx942 || target.generation() == Generation::kGfx950;
}

Coherence CoherenceOf(const isa::Program& program, isa::InstructionIndex index) {
  const Instruction& in = program[index];
  if (in.memory == MemoryAction::kCacheControl) return CacheControl(program.target, in);
  Coherence coherence = MemoryAccess(program.target, in);
  if (in.destinations > 0) FindPollingLoop(program, index, coherence);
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
