// A kernel as the functions of this folder see it.
#pragma once

#include <functional>

#include "analyzers/input/object/code_object.h"
#include "analyzers/isa/program.h"
#include "wavegate/v1/location.pb.h"

namespace wavegate::inspect {

struct Subject {
  const object::CodeObject& code_object;
  const object::Kernel& kernel;
  const isa::Program& program;
  std::function<v1::Location(isa::InstructionIndex)> locate;
};

}  // namespace wavegate::inspect
