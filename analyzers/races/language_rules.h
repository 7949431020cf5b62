// What HIP forbids although the hardware allows it. Assembly does both on purpose, so these are for compiled
// code.
#pragma once

#include <vector>

#include "analyzers/emulator/core/dispatch.h"
#include "analyzers/emulator/core/listener.h"
#include "analyzers/verify/finding/finding_log.h"

namespace wavegate::races {

// For one workgroup.
class LanguageRules {
 public:
  LanguageRules(const emulator::Workgroup& group, finding::FindingLog& log);

  void SignalsBarrier(const emulator::Wave& wave);
  void AccessesLds(const emulator::Wave& wave, const emulator::Access& access);
  void AccessesBuffer(const emulator::Wave& wave, const emulator::Access& access);

 private:
  struct Lanes {
    emulator::LaneMask launched;
    // Those that missed the last barrier. That is sound if they have returned, which only their silence
    // shows.
    emulator::LaneMask absent = 0;
    isa::InstructionIndex barrier = 0;
  };

  void ReportIfAbsent(const emulator::Wave& wave, emulator::LaneMask lanes);

  finding::FindingLog& log_;
  uint64_t declared_lds_bytes_;
  std::vector<Lanes> waves_;
};

}  // namespace wavegate::races
