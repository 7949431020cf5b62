// Vector clocks: how much of each wave's work comes before some moment.
//
// A launch may chain thousands of workgroups, each of which knows of all before it. So a clock is an
// immutable tree that shares its parts with the clocks it was joined from, and a join costs only what
// differs.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analyzers/isa/program.h"
#include "analyzers/races/progress.h"

namespace wavegate::races {

// Waves that can share a barrier: a workgroup. The numbers need not be dense.
using GroupNumber = uint32_t;

// One memory operation.
struct Event {
  GroupNumber group;
  Serial serial;
  uint8_t wave;
  isa::Queue queue;

  bool SameWave(const Event& other) const { return group == other.group && wave == other.wave; }
};

// How far one wave is known to have got.
struct Horizon : Progress {
  // What it had issued when it wrote a flag in global memory itself.
  PerQueue released{};
  // The barrier or the flag by which it last made itself known.
  isa::InstructionIndex pc = 0;

  bool Issued(const Event& event) const { return event.serial <= issued[event.queue]; }
  bool Completed(const Event& event) const { return event.serial <= completed[event.queue]; }
};

class Clock {
 public:
  Clock() = default;
  Clock(GroupNumber group, std::vector<Horizon> waves);

  // Empty if nothing is known of the group. Waves at its end may be missing too.
  std::span<const Horizon> WavesOf(GroupNumber group) const;
  // That of the event's wave.
  const Horizon& At(const Event& event) const;

  void Join(const Clock& other) { root_ = Merge(root_, other.root_); }
  void Raise(GroupNumber group, uint32_t wave, const Horizon& horizon);

  // Clocks that are not the same may still be equal.
  bool IsSame(const Clock& other) const { return root_ == other.root_; }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree Merge(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace wavegate::races
