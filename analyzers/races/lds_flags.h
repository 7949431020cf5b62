// The order that one workgroup's waves get from flags and locks in LDS.
//
// LDS performs a wave's DS instructions in order. So a wave that has waited for a value comes after the write
// of that value, the writer's earlier DS instructions, and whatever the writer itself came after by then.
#pragma once

#include <deque>
#include <vector>

#include "analyzers/races/progress.h"

namespace wavegate::races {

class LdsFlags {
 public:
  // For each queue of each wave, the first serial that is not ordered before some moment.
  using Bounds = std::vector<Serial>;

  explicit LdsFlags(size_t waves) : releases_(waves) {}

  void Start();
  // Called at each DS write and atomic, since any of them may turn out to be a flag.
  void Release(uint32_t wave, Serial serial, const Bounds& bounds);
  // Raises `bounds` to those that `wave` had at its DS instruction `serial`.
  void Acquire(uint32_t wave, Serial serial, Bounds& bounds) const;

 private:
  struct Moment {
    Serial serial;
    Bounds bounds;
  };

  // By wave: the latest moments at which its bounds had changed, oldest first.
  std::vector<std::deque<Moment>> releases_;
};

}  // namespace wavegate::races
