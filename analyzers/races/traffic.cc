#include "analyzers/races/traffic.h"

#include <algorithm>

namespace wavegate::races {

uint64_t BankConflicts(const isa::Target& target, const emulator::Access& access) {
  const uint32_t banks = target.has().lds_banks;
  const uint32_t dwords = std::bit_ceil((access.size + 3) / 4);
  const int lanes_per_cycle = static_cast<int>(banks / dwords);
  uint64_t conflicts = 0;
  for (int first = 0; first < emulator::kMostLanes; first += lanes_per_cycle) {
    absl::InlinedVector<uint32_t, 64> touched;
    emulator::ForEachLane(access.lanes & emulator::AllLanes(lanes_per_cycle) << first, [&](int lane) {
      for (uint32_t byte = 0; byte < access.size; byte += 4)
        touched.push_back((access.offsets[lane] + byte) / 4);
    });
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());
    std::array<uint32_t, 64> per_bank{};
    for (const uint32_t dword : touched) ++per_bank[dword % banks];
    conflicts += std::max(std::ranges::max(per_bank), 1U) - 1;
  }
  return conflicts;
}

}  // namespace wavegate::races
