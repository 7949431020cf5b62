// A set of registers that can be tested a range at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "analyzers/isa/registers.h"

namespace wavegate::waits {

class RegisterSet {
 public:
  void Add(isa::RegisterRange range) {
    for (int word = range.first / 64; word < EndWord(range); ++word) words_[word] |= Bits(range, word);
  }

  bool Overlaps(isa::RegisterRange range) const {
    for (int word = range.first / 64; word < EndWord(range); ++word) {
      if ((words_[word] & Bits(range, word)) != 0) return true;
    }
    return false;
  }

 private:
  static constexpr int kWords = isa::kRegisters / 64;

  static int EndWord(isa::RegisterRange range) { return std::min(kWords, (range.end() + 63) / 64); }

  static uint64_t Bits(isa::RegisterRange range, int word) {
    const int low = std::max(range.first - 64 * word, 0);
    const int high = std::min(range.end() - 64 * word, 64);
    return low >= high ? 0 : UINT64_MAX >> (64 - (high - low)) << low;
  }

  std::array<uint64_t, kWords> words_{};
};

}  // namespace wavegate::waits
