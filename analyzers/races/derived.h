// The registers whose values come from one read, as later instructions pass it on.
#pragma once

#include "analyzers/isa/instruction.h"
#include "analyzers/isa/register_set.h"

namespace wavegate::races {

class Derived {
 public:
  explicit Derived(const isa::Instruction& read) { Write(read, true); }

  bool Has(isa::Register reg) const { return registers_.Has(reg); }
  bool IsEmpty() const { return registers_.empty(); }

  bool IsReadBy(const isa::Instruction& instruction) const {
    for (const isa::RegisterAccess& access : instruction.accesses) {
      if (access.mode == isa::RegisterAccess::kRead && registers_.Overlaps(access.reg)) return true;
    }
    return false;
  }

  void Execute(const isa::Instruction& instruction) { Write(instruction, IsReadBy(instruction)); }

  // Returns whether anything changed.
  bool Join(const Derived& other) { return registers_.Add(other.registers_); }

 private:
  void Write(const isa::Instruction& instruction, bool is_derived) {
    for (const isa::RegisterAccess& access : instruction.accesses) {
      if (access.mode == isa::RegisterAccess::kRead || (!is_derived && access.halves != isa::kBothHalves))
        continue;
      if (is_derived) {
        registers_.Add(access.reg);
      } else {
        registers_.Remove(access.reg);
      }
    }
  }

  isa::RegisterSet registers_;
};

}  // namespace wavegate::races
