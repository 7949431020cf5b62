#include "analyzers/launch/file/kernel_pattern.h"

#include <charconv>
#include <cstdint>

namespace wavegate::launch {
namespace {

// The name in the {name} that `pattern` starts with, or "".
std::string_view LeadingCapture(std::string_view pattern) {
  if (!pattern.starts_with('{') || pattern.find('}') == std::string_view::npos) return {};
  return pattern.substr(1, pattern.find('}') - 1);
}

// Takes one piece other than a star from the pattern, and what it matches from the name.
bool TakePiece(std::string_view& pattern, std::string_view& name, Scope& captures) {
  if (pattern.empty()) return false;
  if (const std::string_view capture = LeadingCapture(pattern); !capture.empty()) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
    if (error != std::errc()) return false;
    captures[std::string(capture)] = Number::Integer(number);
    pattern.remove_prefix(capture.size() + 2);
    name.remove_prefix(end - name.begin());
    return true;
  }
  if (pattern.front() != '?' && pattern.front() != name.front()) return false;
  pattern.remove_prefix(1);
  name.remove_prefix(1);
  return true;
}

}  // namespace

std::vector<std::string> CaptureNames(std::string_view pattern) {
  std::vector<std::string> names;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    if (const std::string_view capture = LeadingCapture(pattern); !capture.empty())
      names.emplace_back(capture);
  }
  return names;
}

std::optional<Scope> MatchKernel(std::string_view pattern, std::string_view name) {
  Scope captures;
  // After a mismatch the latest star takes one more character.
  std::optional<std::string_view> after_star;
  std::string_view name_at_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = pattern;
      name_at_star = name;
    } else if (!TakePiece(pattern, name, captures)) {
      if (!after_star) return std::nullopt;
      name_at_star.remove_prefix(1);
      pattern = *after_star;
      name = name_at_star;
    }
  }
  if (pattern.find_first_not_of('*') != std::string_view::npos) return std::nullopt;
  return captures;
}

std::optional<Scope> MatchAny(std::span<const std::string> patterns, std::string_view name) {
  for (const std::string& pattern : patterns) {
    if (std::optional<Scope> captures = MatchKernel(pattern, name)) return captures;
  }
  return std::nullopt;
}

}  // namespace wavegate::launch
