// Takes a line of disassembly apart. Internal to isa/.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"

namespace wavegate::isa {

using Words = absl::InlinedVector<std::string_view, 12>;

template <typename Value>
struct Named {
  std::string_view name;
  Value value;
};

template <typename Value, size_t kSize>
std::optional<Value> Find(const std::array<Named<Value>, kSize>& table, std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Named<Value>::name);
  return found == table.end() ? std::nullopt : std::optional(found->value);
}

inline bool Consume(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (text.size() < prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix)) {
    return false;
  }
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

// Splits at commas and blanks outside brackets.
inline Words Split(std::string_view text) {
  Words words;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ' ';
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if ((depth > 0 && i < text.size()) || (c != ' ' && c != ',' && c != '\t')) continue;
    if (i > start) words.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

inline std::optional<int64_t> Integer(std::string_view text) {
  const bool negative = Consume(text, "-");
  const int base = Consume(text, "0x") ? 16 : 10;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - value : value);
}

}  // namespace wavegate::isa
