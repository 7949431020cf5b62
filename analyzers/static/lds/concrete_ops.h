// Runs an instruction on the emulator where all of its sources are known. That covers what has no formula:
// floats, parts of registers and moves between lanes.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/kernel_descriptor.h"
#include "analyzers/isa/program.h"
#include "analyzers/static/lds/terms.h"

namespace wavegate::lds {

class ConcreteOps {
 public:
  struct Input {
    isa::Register reg;  // As the instruction names it.
    Value value;
  };
  struct Output {
    isa::Register reg;
    // What it becomes if it held 0 and was no source, and the bits in which it keeps what it held.
    Value value;
    Value kept;
  };
  using Outputs = absl::InlinedVector<Output, 4>;

  ConcreteOps(Terms& terms, const isa::Program& program, const isa::KernelDescriptor& descriptor);
  ~ConcreteOps();

  // One output for each register written, in the order of the instruction's accesses. Empty if the emulator
  // lacks the instruction.
  std::optional<Outputs> Run(const isa::Instruction& instruction, std::span<const Input> inputs);

 private:
  class Bench;

  Terms& terms_;
  const isa::Program& program_;
  const isa::KernelDescriptor& descriptor_;
  std::unique_ptr<Bench> bench_;  // Most kernels never need it.
};

}  // namespace wavegate::lds
