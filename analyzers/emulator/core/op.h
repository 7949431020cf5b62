// An instruction made ready to run: its operands resolved and its lane loops chosen.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "analyzers/emulator/core/wave.h"

namespace wavegate::emulator {

// Thrown at what replay cannot model. It stops the run, which becomes inconclusive.
struct Unmodelled {
  finding::Cause cause;
  std::string reason;
};

// The registers that an instruction touches, as the few words of an isa::RegisterSet that they fall in.
class Footprint {
 public:
  // Returns false if there is no room.
  bool Add(isa::Register reg) {
    for (size_t slot = 0; slot < masks_.size(); ++slot) {
      if (masks_[slot] != 0 && words_[slot] != reg / 64) continue;
      words_[slot] = reg / 64;
      masks_[slot] |= uint64_t{1} << reg % 64;
      return true;
    }
    return false;
  }
  WAVEGATE_INLINE bool Meets(const isa::RegisterSet& bits) const {
    // Written out, since a loop becomes a vector gather, which is slower.
    const auto meets = [&](int slot) { return (bits.word(words_[slot]) & masks_[slot]) != 0; };
    return meets(0) || meets(1) || meets(2) || meets(3);
  }

 private:
  std::array<uint64_t, 4> masks_{};
  std::array<uint8_t, 4> words_{};
};

// What the run loop reads is here, so that it seldom has to touch the instruction.
struct Op {
  virtual ~Op() = default;

  void (*run)(const Op&, Wave&) = nullptr;
  const isa::Instruction* instruction = nullptr;
  [[no_unique_address]] Footprint touched;
  bool always_heard = false;  // By the listener.
  bool is_wide = false;       // `touched` has no room for all of its registers.
  bool pauses = false;        // The scheduler gets a say before it runs.
  bool ends_code = false;     // No instruction follows it in memory.
  bool is_indexed = false;
};

using OpPointer = std::unique_ptr<Op>;

template <typename Body>
struct OpWith final : Op {
  explicit OpWith(Body function) : body(std::move(function)) {}
  Body body;
};

// For an instruction with no lane loop.
template <typename Body>
OpPointer MakeOp(Body body) {
  auto op = std::make_unique<OpWith<Body>>(std::move(body));
  op->run = [](const Op& self, Wave& wave) { static_cast<const OpWith<Body>&>(self).body(wave); };
  return op;
}

template <typename Body>
OpPointer MakeOp(Simd simd, Body body) {
  auto op = std::make_unique<OpWith<Body>>(std::move(body));
  op->run = ForSimd<const Op&, Wave&>(simd, [](const Op& self, Wave& wave) {
    [[clang::always_inline]] static_cast<const OpWith<Body>&>(self).body(wave);
  });
  return op;
}

}  // namespace wavegate::emulator
