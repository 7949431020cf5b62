// An instruction made ready to run: its operands resolved and its lane loops chosen.
#pragma once

#include <memory>
#include <memory_resource>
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

// The registers that some instructions touch, as the few words of an isa::RegisterSet that they fall in.
class Footprint {
 public:
  // Returns false if there is no room.
  bool Add(isa::RegisterRange range);
  // For a result that replaces what its registers held. They lie in one word, and are not added again.
  void SetOverwritten(isa::RegisterRange range);

  WAVEGATE_INLINE bool Meets(const isa::RegisterSet& set) const {
    return (In(set, kOverwritten) | InRest(set)) != 0;
  }
  WAVEGATE_INLINE bool MeetsEither(const isa::RegisterSet& a, const isa::RegisterSet& b) const {
    // Written out, since a loop becomes a vector gather, which is slower.
    const auto in = [&](int slot) { return (a.word(words_[slot]) | b.word(words_[slot])) & masks_[slot]; };
    return (in(0) | in(1) | in(2) | in(3) | in(4)) != 0;
  }
  // Whether all that it has of `set` is overwritten, and all that is overwritten is in `part`.
  WAVEGATE_INLINE bool OnlyOverwrites(const isa::RegisterSet& set, const isa::RegisterSet& part) const {
    return InRest(set) == 0 && In(part, kOverwritten) == masks_[kOverwritten];
  }

 private:
  static constexpr int kOverwritten = 4;

  WAVEGATE_INLINE uint64_t In(const isa::RegisterSet& set, int slot) const {
    return set.word(words_[slot]) & masks_[slot];
  }
  WAVEGATE_INLINE uint64_t InRest(const isa::RegisterSet& set) const {
    return In(set, 0) | In(set, 1) | In(set, 2) | In(set, 3);
  }

  std::array<uint64_t, 5> masks_{};
  std::array<uint8_t, 5> words_{};
};

// Arithmetic that runs straight through. One test of its registers serves for all of its instructions.
struct Block {
  Footprint touched;
  uint32_t length = 0;
};

// What the run loop reads is here, so that it seldom has to touch the instruction.
struct Op {
  virtual ~Op() = default;
  // The caller destroys the result.
  virtual Op* MoveInto(std::pmr::memory_resource& memory) = 0;

  void (*run)(const Op&, Wave&) = nullptr;
  const isa::Instruction* instruction = nullptr;
  const Block* block = nullptr;  // That starts here.
  [[no_unique_address]] Footprint touched;
  bool always_heard = false;  // By the listener.
  bool is_wide = false;       // `touched` has no room for all of its registers.
  bool ends_code = false;     // No instruction follows it in memory.
  bool is_indexed = false;
  bool goes_straight_on = false;   // It cannot jump, stop the wave or end the code.
  bool only_waits = false;         // The same, and it touches no register.
  isa::RegisterRange overwritten;  // As `touched` has it.
  uint32_t banks = 0;              // The bits of MODE that its VGPRs were looked up with.
};

using OpPointer = std::unique_ptr<Op>;

template <typename Body>
struct OpWith final : Op {
  explicit OpWith(Body function) : body(std::move(function)) {}
  Op* MoveInto(std::pmr::memory_resource& memory) override {
    return new (memory.allocate(sizeof(OpWith), alignof(OpWith))) OpWith(std::move(*this));
  }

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
