// Makes an instruction ready to run.
#pragma once

#include "analyzers/emulator/core/operands.h"

namespace wavegate::emulator {

// The Compiler for every instruction that replay implements.
OpPointer MakeOpFor(const Decoding& decoding);

}  // namespace wavegate::emulator
