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
    ForEachWord(range, [&](int word, uint64_t bits) { words_[word] |= bits; });
  }
  void Remove(RegisterRange range) {
    ForEachWord(range, [&](int word, uint64_t bits) { words_[word] &= ~bits; });
  }
  bool Overlaps(RegisterRange range) const {
    uint64_t shared = 0;
    ForEachWord(range, [&](int word, uint64_t bits) { shared |= words_[word] & bits; });
    return shared != 0;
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
    ForEachWord(range, [&](int word, uint64_t bits) {
      for (bits &= words_[word]; bits != 0; bits &= bits - 1)
        body(static_cast<Register>(word * 64 + std::countr_zero(bits)));
    });
  }

  bool empty() const { return *this == RegisterSet(); }
  // The 64 registers from 64 * index on.
  uint64_t word(int index) const { return words_[index]; }
  bool operator==(const RegisterSet&) const = default;

 private:
  static constexpr int kWords = kRegisters / 64;

  // Calls visit(word, the range's bits in it). Nearly every range lies in one word.
  template <typename Visit>
  [[gnu::always_inline]] static void ForEachWord(RegisterRange range, Visit visit) {
    const uint32_t end = std::min<uint32_t>(range.end(), 64 * kWords);
#pragma clang loop vectorize(disable) unroll(disable)
    for (uint32_t first = range.first; first < end; first = (first | 63) + 1) {
      const uint32_t last = std::min(end - 1, first | 63);
      visit(static_cast<int>(first / 64), UINT64_MAX << first % 64 & UINT64_MAX >> (63 - last % 64));
    }
  }

  std::array<uint64_t, kWords> words_{};
};

}  // namespace wavegate::isa
