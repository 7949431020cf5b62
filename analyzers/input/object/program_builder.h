// Makes the Program that the analyses read from a kernel of a code object.
//
//   absl::StatusOr<object::CodeObject> code = object::LoadCodeObject({"k.s", source});
//   object::ProgramBuilder builder;
//   const isa::Program program = builder.Build(*code, code->kernels[0]);
//
// Not thread-safe.
#pragma once

#include <memory>

#include "analyzers/input/object/code_object.h"
#include "analyzers/isa/program.h"

namespace wavegate::object {

class ProgramBuilder {
 public:
  ProgramBuilder();
  ~ProgramBuilder();

  // The kernel's code, with every function that it may reach. The instructions live as long as the
  // builder, which decodes each encoding once per target and wave size.
  isa::Program Build(const CodeObject& object, const Kernel& kernel);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wavegate::object
