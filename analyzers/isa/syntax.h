// Reads the operands and modifiers of a line of disassembly. Internal to isa/.
#pragma once

#include <string_view>

#include "analyzers/isa/instruction.h"

namespace wavegate::isa {

// Fills in `mnemonic`, `operation`, `encoding`, `operands` and `modifiers`. A counter such as vmcnt(0)
// becomes a modifier. False if a part of `text` has no known form.
bool ReadSyntax(std::string_view text, Instruction& instruction);

}  // namespace wavegate::isa
