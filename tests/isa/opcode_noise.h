// Seeded noise, which decodes to an instance of nearly every opcode.
#pragma once

#include <array>
#include <cstdint>
#include <random>

namespace wavegate::isa {

class OpcodeNoise {
 public:
  // It starts like an instruction, and most other bits are clear, since unused fields must be.
  std::array<uint32_t, 3> Next() {
    std::array<uint32_t, 3> words{};
    for (uint32_t& word : words) {
      word = count_ % 3 == 0 ? 0 : ~0U;
      for (int thinning = 0; thinning < 3; ++thinning) word &= random_();
    }
    words[0] |= random_() & (count_ % 2 == 0 ? 0xffff0000 : 0xffffff00);
    if (count_++ % 5 > 1) words[0] |= 0xc0000000;
    return words;
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
  int count_ = 0;
};

}  // namespace wavegate::isa
