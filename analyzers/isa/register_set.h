// A set of registers that can be tested a range at a time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "analyzers/isa/registers.h"

namespace wavegate::isa {

class RegisterSet {
 public:
  void Add(Register reg) { words_[reg / 64] |= uint64_t{1} << reg % 64; }
  void Remove(Register reg) { words_[reg / 64] &= ~(uint64_t{1} << reg % 64); }
  bool Has(Register reg) const { return (words_[reg / 64] >> reg % 64 & 1) != 0; }

  void Add(RegisterRange range) {
    for (int word = range.first / 64; word < EndWord(range); ++word) words_[word] |= Bits(range, word);
  }
  void Remove(RegisterRange range) {
    for (int word = range.first / 64; word < EndWord(range); ++word) words_[word] &= ~Bits(range, word);
  }
  bool Overlaps(RegisterRange range) const {
    for (int word = range.first / 64; word < EndWord(range); ++word) {
      if ((words_[word] & Bits(range, word)) != 0) return true;
    }
    return false;
  }

  // Returns whether the set grew.
  bool Add(const RegisterSet& other) {
    uint64_t added = 0;
    for (int word = 0; word < kWords; ++word) {
      added |= other.words_[word] & ~words_[word];
      words_[word] |= other.words_[word];
    }
    return added != 0;
  }

  // Calls body(register) for those of `range` that are in the set.
  template <typename Body>
  void ForEachIn(RegisterRange range, Body body) const {
    for (int word = range.first / 64; word < EndWord(range); ++word) {
      for (uint64_t bits = words_[word] & Bits(range, word); bits != 0; bits &= bits - 1) {
        body(static_cast<Register>(word * 64 + std::countr_zero(bits)));
      }
    }
  }

  bool empty() const { return *this == RegisterSet(); }
  // The 64 registers from 64 * index on.
  uint64_t word(int index) const { return words_[index]; }
  bool operator==(const RegisterSet&) const = default;

 private:
  static constexpr int kWords = kRegisters / 64;

  static int EndWord(RegisterRange range) { return std::min(kWords, (range.end() + 63) / 64); }

  static uint64_t Bits(RegisterRange range, int word) {
    const int low = std::max(range.first - 64 * word, 0);
    const int high = std::min(range.end() - 64 * word, 64);
    return low >= high ? 0 : UINT64_MAX >> (64 - (high - low)) << low;
  }

  std::array<uint64_t, kWords> words_{};
};

}  // namespace wavegate::isa
