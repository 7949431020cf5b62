// Which mnemonics exist. Text is classified by naming scheme alone, so a reader of text asks here first.
#pragma once

#include <string_view>

#include "analyzers/isa/target.h"

namespace wavegate::mc {

// Whether LLVM prints `mnemonic` for some processor of the target's line: gfx9, or gfx10 and later.
// An encoding suffix such as _e32 is ignored. Thread-safe.
bool IsMnemonic(const isa::Target& target, std::string_view mnemonic);

}  // namespace wavegate::mc
