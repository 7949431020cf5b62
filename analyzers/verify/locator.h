#pragma once

#include "analyzers/input/object/code_object.h"
#include "analyzers/isa/program.h"
#include "wavegate/v1/location.pb.h"

namespace wavegate::verify {

// Says where an instruction stands, in the terms of the user's file.
struct Locator {
  v1::Location At(isa::InstructionIndex index) const;

  const object::CodeObject& code_object;
  const isa::Program& program;
};

}  // namespace wavegate::verify
