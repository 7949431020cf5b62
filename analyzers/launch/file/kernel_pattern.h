// Patterns over kernel names: * matches any text, ? one character, and {name} a number that it captures.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzers/launch/plan/expression.h"

namespace wavegate::launch {

std::vector<std::string> CaptureNames(std::string_view pattern);

// The captured numbers, if the whole name matches.
std::optional<Scope> MatchKernel(std::string_view pattern, std::string_view name);
// The same for the first pattern that matches.
std::optional<Scope> MatchAny(std::span<const std::string> patterns, std::string_view name);

}  // namespace wavegate::launch
