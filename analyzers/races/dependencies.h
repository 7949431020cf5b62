// Follows the values that one wave has read from other waves through its registers. When one decides a
// branch, EXEC or an address, whatever the wave does next depends on having seen it, and the wave acquires
// what the write released. A value that is read and ignored orders nothing.
#pragma once

#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "analyzers/races/doubts.h"
#include "analyzers/races/order.h"

namespace wavegate::races {

class Dependencies {
 public:
  Dependencies(WaveOrder& order, Doubts& doubts) : order_(&order), doubts_(&doubts) {}

  bool IsIdle() const { return sightings_.empty(); }
  const isa::RegisterSet& registers() const { return registers_; }

  // The wave's instruction reads `memory`, and finds writes that released `knowledge`.
  void Sees(const emulator::Wave& wave, uint32_t memory, const emulator::Access& access,
            const Knowledge& knowledge);

  // Around each instruction that touches one of the registers, or accesses memory.
  void Before(const emulator::Wave& wave, const isa::Instruction& instruction);
  void After(const emulator::Wave& wave, const isa::Instruction& instruction);

  // The instruction's accesses. What it stores to global memory depends on the clock that is returned.
  void AccessesLds(const emulator::Wave& wave, const emulator::Access& access);
  void AccessesScratch();
  Clock AccessesBuffer(const emulator::Wave& wave, uint32_t memory, const emulator::Access& access);

 private:
  // Read instructions, sorted.
  using Reads = absl::InlinedVector<isa::InstructionIndex, 4>;

  // What the executions of one read instruction have found.
  struct Sighting {
    Knowledge knowledge;
    // Where it last read.
    uint32_t memory;
    emulator::LaneMask lanes;
    emulator::Vector offsets;
    bool has_steered;
  };
  struct Derived {
    Reads reads;
    emulator::LaneMask lanes = 0;
  };

  void Acquire(isa::InstructionIndex read);
  void Steer(const Reads& reads);
  void Write(const emulator::Wave& wave, const isa::Instruction& instruction, const Reads& reads);
  void NoteChecked(const emulator::Wave& wave, uint32_t memory, const emulator::Access& access);

  WaveOrder* order_;
  Doubts* doubts_;
  std::map<isa::InstructionIndex, Sighting> sightings_;
  absl::flat_hash_map<isa::Register, Derived> derived_;
  isa::RegisterSet registers_;  // The keys of `derived_`.
  // Of the instruction in hand: where the data that it stores came from, and whether it has had a sighting.
  Reads sent_;
  bool has_seen_ = false;
};

}  // namespace wavegate::races
