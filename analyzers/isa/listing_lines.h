// Judges a line of a listing by its text, before the kernel that it belongs to is known.
#pragma once

#include <cstdint>
#include <string_view>

#include "analyzers/isa/target.h"

namespace wavegate::isa {

// Whether it is one of the instructions that the processor has and LLVM lacks.
bool IsForeign(const Target& target, std::string_view text);

enum class LineKind : uint8_t {
  kOther,
  kPadding,
  kBranch,          // Or a call. Its last operand is a distance, and control may go on after it.
  kJump,            // The same, but control never goes on.
  kEnd,             // s_endpgm
  kOtherDeparture,  // Control never goes on.
};
LineKind KindOfLine(std::string_view text);

// Whether the line shows that the code is for wave64.
bool UsesWideMask(std::string_view text);

// Whether the line is an s_endpgm whose first word is that of other targets. gfx11 changed it.
bool IsEndOfOtherTargets(const Target& target, std::string_view text, uint32_t first_word);

}  // namespace wavegate::isa
