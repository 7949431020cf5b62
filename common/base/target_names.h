#pragma once

#include <string>

namespace wavegate {

// The target, such as "gfx942:xnack-", that a user means by a triple or a product's name. Any other text
// comes back as it is.
std::string TargetMeant(const std::string& text);

}  // namespace wavegate
