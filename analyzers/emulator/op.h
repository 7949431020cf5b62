// An instruction made ready to run: its operands resolved and its lane loops chosen.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "analyzers/emulator/wave.h"

namespace wavegate::emulator {

// Thrown at what replay cannot model. It stops the run, which becomes inconclusive.
struct Unmodelled {
  std::string reason;
};

struct Op {
  virtual ~Op() = default;

  void (*run)(const Op&, Wave&) = nullptr;
  const isa::Instruction* instruction = nullptr;
  bool always_heard = false;  // By the listener.
  bool ends_code = false;     // No instruction follows it in memory.
  RegisterBits touched;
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
