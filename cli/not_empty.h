#pragma once

#include <string>

namespace wavegate::cli {

// A check for CLI11. An empty value is usually a shell variable that was never set.
inline std::string NotEmpty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

}  // namespace wavegate::cli
