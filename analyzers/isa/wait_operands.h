// What the wait instructions ask for. Internal to isa/.
#pragma once

#include "analyzers/isa/instruction.h"

namespace wavegate::isa {

// For a mnemonic that starts with "s_wait": sets `is_wait` and `wait`, or turns the fields of
// s_wait_alu into its one operand.
void ReadWait(const Target& target, Instruction& instruction);

}  // namespace wavegate::isa
