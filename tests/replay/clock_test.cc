#include "analyzers/races/clock.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace wavegate::races {
namespace {

TEST(Clock, JoinsAsATableOfMaximaDoes) {
  using Table = std::map<std::pair<GroupNumber, uint8_t>, Serial>;
  constexpr std::array<GroupNumber, 10> kGroups = {0, 1, 2, 3, 7, 8, 255, 70'000, 1U << 31, UINT32_MAX};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::array<Clock, 6> clocks;
  std::array<Table, clocks.size()> tables;
  for (int step = 0; step < 3000; ++step) {
    const size_t one = random() % clocks.size();
    const size_t other = random() % clocks.size();
    if (step % 50 == 0) {
      clocks[one] = {};
      tables[one] = {};
    } else if (step % 3 == 0) {
      clocks[one].Join(clocks[other]);
      for (const auto& [wave, serial] : tables[other])
        tables[one][wave] = std::max(tables[one][wave], serial);
    } else {
      const std::pair<GroupNumber, uint8_t> wave(kGroups[random() % kGroups.size()], random() % 3);
      Horizon horizon;
      horizon.completed[isa::kLdsQueue] = random() % (step + 1);
      clocks[one].Raise(wave.first, wave.second, horizon);
      tables[one][wave] = std::max(tables[one][wave], horizon.completed[isa::kLdsQueue]);
    }
    for (const GroupNumber group : kGroups) {
      for (uint8_t wave = 0; wave < 3; ++wave) {
        ASSERT_EQ(clocks[one].At({.group = group, .wave = wave}).completed[isa::kLdsQueue],
                  (tables[one][{group, wave}]));
      }
    }
  }
}

}  // namespace
}  // namespace wavegate::races
