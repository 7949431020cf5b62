// The registers whose values come from one read, as later instructions pass it on.
#pragma once

#include <bitset>

#include "analyzers/isa/instruction.h"

namespace wavegate::races {

class Derived {
 public:
  explicit Derived(const isa::Instruction& read) { Write(read, true); }

  bool Has(isa::Register reg) const { return registers_[reg]; }
  bool IsEmpty() const { return registers_.none(); }

  bool IsReadBy(const isa::Instruction& instruction) const {
    for (const isa::RegisterAccess& access : instruction.accesses) {
      for (int reg = access.reg.first; reg < access.reg.end(); ++reg) {
        if (access.mode == isa::RegisterAccess::kRead && registers_[reg]) return true;
      }
    }
    return false;
  }

  void Execute(const isa::Instruction& instruction) { Write(instruction, IsReadBy(instruction)); }

  // Returns whether anything changed.
  bool Join(const Derived& other) {
    const bool grows = (other.registers_ & ~registers_).any();
    registers_ |= other.registers_;
    return grows;
  }

 private:
  void Write(const isa::Instruction& instruction, bool is_derived) {
    for (const isa::RegisterAccess& access : instruction.accesses) {
      if (access.mode == isa::RegisterAccess::kRead || (!is_derived && access.halves != isa::kBothHalves))
        continue;
      for (int reg = access.reg.first; reg < access.reg.end(); ++reg) registers_[reg] = is_derived;
    }
  }

  std::bitset<isa::kRegisters> registers_;
};

}  // namespace wavegate::races
