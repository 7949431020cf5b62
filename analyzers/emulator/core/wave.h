// The state of a wave, and of its workgroup.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "analyzers/emulator/core/lanes.h"
#include "analyzers/emulator/core/recent_reads.h"
#include "analyzers/isa/kernel_descriptor.h"
#include "analyzers/isa/program.h"
#include "analyzers/isa/register_set.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::emulator {

// Scalar registers past the ISA's own, so that every operand is an index.
inline constexpr isa::Register kMode = isa::kScalarRegisters;
inline constexpr isa::Register kZero = kMode + 1;  // A pair.
inline constexpr isa::Register kSink = kZero + 2;  // Sixteen, for results that go nowhere.
inline constexpr int kScalars = kSink + 16;

// Fields of MODE.
inline constexpr uint32_t kModeRounding = 0xf;
inline constexpr int kModeDenormalsF32 = 4;  // The low bit keeps them in sources, the high bit in results.
inline constexpr int kModeDenormalsF16F64 = 6;
inline constexpr uint32_t kModeDx10Clamp = 1U << 8;
inline constexpr uint32_t kModeIeee = 1U << 9;
inline constexpr uint32_t kModeFp16Overflow = 1U << 23;
inline constexpr uint32_t kModeGprIndex = 1U << 27;
inline constexpr uint32_t kModeVskip = 1U << 28;

// The last jumps that a wave took, from which a finding's path is rebuilt.
class JumpLog {
 public:
  void Add(isa::InstructionIndex from, isa::InstructionIndex to) {
    jumps_[count_++ % jumps_.size()] = {from, to};
  }
  uint32_t count() const { return count_; }
  isa::InstructionIndex LastSource() const { return jumps_[(count_ - 1) % jumps_.size()].from; }
  // From `first`, which ran when count() was `since`, to `last`. Jumps too old to be known are left out.
  std::vector<finding::Finding::Run> Path(isa::InstructionIndex first, uint32_t since,
                                          isa::InstructionIndex last) const;

 private:
  struct Jump {
    isa::InstructionIndex from, to;
  };
  std::array<Jump, 64> jumps_{};
  uint32_t count_ = 0;
};

struct Workgroup;

struct Wave {
  enum State : uint8_t { kRunning, kPolling, kPaused, kAtBarrier, kEnded };

  WAVEGATE_INLINE uint64_t Pair(isa::Register first) const {
    uint64_t pair = 0;
    std::memcpy(&pair, &scalars[first], sizeof pair);
    return pair;
  }
  WAVEGATE_INLINE void SetPair(isa::Register first, uint64_t pair) {
    std::memcpy(&scalars[first], &pair, sizeof pair);
  }
  WAVEGATE_INLINE LaneMask Mask(isa::Register first) const { return Pair(first) & all_lanes; }
  WAVEGATE_INLINE void SetMask(isa::Register first, LaneMask mask) {
    if (lanes == kMostLanes) return SetPair(first, mask);
    scalars[first] = static_cast<uint32_t>(mask);
  }
  WAVEGATE_INLINE LaneMask exec() const { return Mask(isa::kExec); }
  WAVEGATE_INLINE uint32_t mode() const { return scalars[kMode]; }
  void JumpTo(isa::InstructionIndex target) {
    jumps.Add(pc, target);
    next = target;
  }
  finding::WaveId id() const;

  std::array<uint32_t, kScalars> scalars{};
  Vector* vectors = nullptr;
  int lanes = kMostLanes;
  LaneMask all_lanes = 0;
  isa::InstructionIndex pc = 0;
  isa::InstructionIndex next = 0;
  State state = kRunning;
  uint32_t index = 0;  // Within the workgroup.
  Workgroup* group = nullptr;
  // It has paused ahead of the instruction at `pc`, and will not do so again.
  bool has_paused = false;
  // A bit for each queue in which the listener holds something in flight. With none, it hears of no wait.
  uint32_t busy_queues = 0;
  // The listener hears of every instruction that touches one of these.
  isa::RegisterSet watched;
  // And of these, which start as the registers that the launch gives no value.
  isa::RegisterSet traced;
  // Those of them that nothing has written yet. One that is overwritten whole leaves both sets unheard.
  isa::RegisterSet unset;

  // A vector for each dword of a work-item's private memory.
  std::span<Vector> scratch;
  uint32_t barriers_signalled = 0;
  uint32_t barriers_passed = 0;
  uint8_t joined_barrier = 0;  // The number of a named one, or 0.
  // Set when that barrier or the cluster's completes, and cleared by the wait for it.
  bool named_barrier_is_done = false;
  bool cluster_barrier_is_done = false;
  bool awaits_named_barrier = false;  // While kAtBarrier.
  RecentReads recent_reads;
  JumpLog jumps;
  // The calls that it is in, the outermost first. Deeper ones are only counted.
  std::array<isa::InstructionIndex, 8> calls{};
  uint32_t call_depth = 0;
};

struct NamedBarrier {
  uint8_t members = 0;
  uint8_t signals = 0;
};

class Machine;

struct Workgroup {
  Machine* machine = nullptr;
  std::array<uint32_t, 3> id{};
  uint64_t cluster = 0;  // Its number in the dispatch.
  uint32_t place_in_cluster = 0;
  // Distinct among the workgroups that are running, and small. A listener keeps its own state by it.
  uint32_t slot = 0;
  std::vector<Wave> waves;
  std::vector<uint8_t> lds;
  std::unique_ptr<Vector[]> storage;  // The waves' registers and private memory.
  std::vector<Vector> work_item_ids;  // What each wave's first registers start with.
  uint32_t barriers_completed = 0;
  std::array<NamedBarrier, isa::kMostNamedBarriers> named_barriers{};
  uint64_t steps = 0;
};

inline finding::WaveId Wave::id() const { return {group->id, index}; }

}  // namespace wavegate::emulator
