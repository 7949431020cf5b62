// What each memory instruction moved.
#pragma once

#include <cstdint>

#include "analyzers/emulator/core/listener.h"

namespace wavegate::races {

// Summed over every wave.
struct Traffic {
  uint64_t executions = 0;
  uint64_t bytes = 0;
  // LDS cycles beyond those that the same lanes would take with no two of them in one bank.
  uint64_t bank_conflicts = 0;

  Traffic& operator+=(const Traffic& more) {
    executions += more.executions;
    bytes += more.bytes;
    bank_conflicts += more.bank_conflicts;
    return *this;
  }
};

// An estimate: each cycle serves as many consecutive lanes as the banks are wide, and lanes on one dword
// share it.
uint64_t BankConflicts(const isa::Target& target, const emulator::Access& access);

}  // namespace wavegate::races
