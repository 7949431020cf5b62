// One thread's emulator for one dispatch: the code, ready to run, and the memory that it runs against.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analyzers/emulator/core/listener.h"
#include "analyzers/emulator/core/operands.h"
#include "analyzers/emulator/core/segments.h"

namespace wavegate::emulator {

// Thrown after a finding past which the run cannot go on.
struct Halt {};

class Machine {
 public:
  Machine(const Dispatch& dispatch, const Memory& memory, const Segments& segments, Listener& listener,
          Compiler compiler, Simd simd);

  // Runs until the wave leaves kRunning, or for `most` instructions. Returns how many it ran.
  uint32_t Run(Wave& wave, uint32_t most);

  const Dispatch& dispatch() const { return dispatch_; }
  const isa::Program& program() const { return *dispatch_.program; }
  const Memory& memory() const { return memory_; }
  const Segments& segments() const { return segments_; }
  const RegisterFile& registers() const { return registers_; }
  Listener& listener() const { return listener_; }
  Simd simd() const { return simd_; }
  bool HasExecuted(isa::InstructionIndex index) const { return ops_[index] != nullptr; }

  // Counts changes to global memory. While it stands still, a waiting workgroup has nothing new to see.
  uint64_t stores() const { return stores_; }
  void CountStore() { ++stores_; }

 private:
  // An instruction with M0's index applied to its registers.
  struct Relocated {
    isa::Instruction instruction;
    OpPointer op;
  };

  OpPointer Compile(const isa::Instruction& instruction, const Wave& wave) const;
  const Op& FirstUse(const Wave& wave);
  // What runs in place of `op` under s_setvskip or register indexing. Null if nothing does.
  const Op* Substitute(const Op& op, const Wave& wave);

  const Dispatch& dispatch_;
  const Memory& memory_;
  const Segments& segments_;
  Listener& listener_;
  const Compiler compiler_;
  const Simd simd_;
  const RegisterFile registers_;
  std::vector<OpPointer> ops_;
  std::map<std::tuple<isa::InstructionIndex, uint32_t, uint8_t>, Relocated> relocated_;
  uint64_t stores_ = 0;
};

}  // namespace wavegate::emulator
