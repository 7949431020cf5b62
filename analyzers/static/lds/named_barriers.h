// Follows gfx1250's named barriers, where it is certain which signals complete each phase: the count of
// members is a constant, and no more waves than that signal before all the waves have stopped.
#pragma once

#include <array>

#include "analyzers/static/lds/evaluator.h"
#include "analyzers/static/lds/state.h"

namespace wavegate::lds {

class NamedBarriers {
 public:
  NamedBarriers(AccessTable& accesses, const isa::KernelDescriptor& descriptor)
      : accesses_(accesses), allocated_(std::min(descriptor.named_barriers, isa::kMostNamedBarriers)) {}

  // Stops the wave, kAtBarrier, at a wait or where it is lost.
  void Execute(State& state, Wave& wave, const Step& step, const Registers& registers);

  enum Progress : uint8_t {
    kNoneWaits,  // So those that have stopped are at the workgroup's barrier.
    kSomeGoOn,
    kStuck,  // No run gets further along this path.
    kLost,
  };
  // For a state whose waves have all stopped.
  Progress Release(State& state);

 private:
  // These return false where the barrier cannot be followed.
  bool SetMembers(uint32_t number, uint32_t members);
  bool Follow(State& state, Wave& wave, const Step& step, const Registers& registers);
  void Signal(State& state, const Wave& wave, uint16_t bit, isa::InstructionIndex at);
  void Complete(State& state, uint32_t number);
  template <typename Change>
  void ChangeRelays(State& state, Change change);

  AccessTable& accesses_;
  const uint32_t allocated_;
  std::array<uint32_t, isa::kMostNamedBarriers + 1> members_{};  // By number. 0 until the code gives it.
};

}  // namespace wavegate::lds
