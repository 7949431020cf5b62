// Turns a line of disassembly into an Instruction. Machine code and listings both come this way, so an
// instruction means the same whichever form it arrived in.
#pragma once

#include <string_view>

#include "analyzers/isa/instruction.h"
#include "analyzers/isa/target.h"

namespace wavegate::isa {

// `text` is one instruction as LLVM prints it, with no label, comment or expression; a branch gives its
// 16-bit field. What cannot be read comes back as Family::kUnknown, with its text. The mnemonic is
// classified by its family's naming scheme and is not checked to exist.
Instruction ParseInstruction(std::string_view text, int size, const Target& target, int wave_size);

}  // namespace wavegate::isa
