// What the emulator tells of a run. In the emulator itself every operation completes at once.
#pragma once

#include <cstdint>

#include "analyzers/emulator/core/memory.h"
#include "analyzers/emulator/core/op.h"
#include "analyzers/emulator/core/spread.h"
#include "analyzers/verify/finding/lds_race.h"

namespace wavegate::emulator {

// The bytes that the instruction at the wave's pc is about to touch. One instruction may make several.
struct Access {
  using Action = finding::LdsAccess::Action;
  using enum finding::LdsAccess::Action;

  Action action;
  LaneMask lanes;  // Never empty. A scalar access is lane 0's.
  // Within LDS or the buffer, and in bounds. Other lanes' offsets mean nothing.
  const Vector& offsets;
  uint32_t size;  // Per lane.
  Spread spread;
  // For a write: a lane's bytes are at data + lane * stride.
  const uint8_t* data = nullptr;
  uint32_t stride = 0;
  // For an atomic: the lanes that change memory.
  LaneMask changes = 0;
  // For an atomic on a buffer: the host makes each lane's update in one step, as other threads see it.
  bool is_indivisible = false;
  // It finds what it found the last time, and this instruction has been seen to do so for long.
  bool polls = false;
  // It finds something new, after this wave had found the same for long.
  bool ends_wait = false;

  const uint8_t* DataOf(int lane) const { return data + lane * stride; }
};

// A barrier that counts arrivals, and completes again and again.
struct CountingBarrier {
  enum Kind : uint8_t {
    kNamed,    // `number` is its own.
    kCluster,  // `number` is the cluster's.
    kInLds,    // `number` is its address. A wave passes it by reading that, which is told as any other read.
  };
  Kind kind;
  uint64_t number;
};

class Listener {
 public:
  virtual ~Listener() = default;

  virtual void WorkgroupStarts(Workgroup& group) = 0;

  // Around each wait of a busy wave, each memory instruction and message, and each instruction that touches a
  // watched or a traced register. It may hear of others too. `traced` is false if the instruction touches no
  // traced register. The instruction names the registers really used, with any indexing applied.
  virtual void Before(Wave& wave, const Op& op, bool traced) = 0;
  virtual void After(Wave& wave, const isa::Instruction& instruction) = 0;

  // False means that the emulator is not to make the access.
  virtual bool AccessesLds(Wave& wave, const Access& access) = 0;
  virtual bool AccessesBuffer(Wave& wave, const Buffer& buffer, const Access& access) = 0;
  // The offsets are within each lane's own private memory.
  virtual void AccessesScratch(Wave& wave, const Access& access) = 0;
  // The lanes of a FLAT instruction that address LDS.
  virtual void FlatLanesInLds(Wave& wave, LaneMask lanes) = 0;

  virtual void SignalsBarrier(Wave& wave) = 0;
  virtual void PassesBarrier(Wave& wave) = 0;
  // `is_last`: it completes the barrier.
  virtual void ReachesGridBarrier(Wave& /*wave*/, bool /*is_last*/) {}
  virtual void PassesGridBarrier(Wave& /*wave*/) {}
  virtual void Arrives(Wave& /*wave*/, CountingBarrier /*barrier*/) {}
  virtual void Completes(Workgroup& /*group*/, CountingBarrier /*barrier*/) {}
  virtual void Passes(Wave& /*wave*/, CountingBarrier /*barrier*/) {}
  virtual void WaveEnds(Wave& wave) = 0;

  // What the emulator finds by itself: an access out of bounds, a trap or a deadlock.
  virtual void Report(const finding::Finding& finding) = 0;
};

}  // namespace wavegate::emulator
