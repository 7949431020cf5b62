#include "common/base/kernel_names.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace wavegate {
namespace {

constexpr size_t kLongestName = 100;

bool IsNumber(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// Of "_ZN5aiter7pa_bf16E", "pa_bf16".
std::string_view Identifier(std::string_view name) {
  if (!name.starts_with("_Z")) return name;
  const bool is_nested = name.starts_with("_ZN");
  std::string_view identifier = name;
  for (std::string_view rest = name.substr(is_nested ? 3 : 2);;) {
    size_t length = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(end - rest.data());
    if (error != std::errc() || length == 0 || length > rest.size()) return identifier;
    identifier = rest.substr(0, length);
    rest.remove_prefix(length);
    if (!is_nested) return identifier;
  }
}

// Some of a name's tokens, with what was left out between them.
struct Pattern {
  struct Part {
    std::string token;
    bool follows_gap = false;
  };

  explicit Pattern(const std::string& name) : ends_in_gap(Identifier(name).size() != name.size()) {
    for (std::string& token : NameTokens(name)) parts.push_back({std::move(token)});
    parts.front().follows_gap = ends_in_gap;
  }

  // `keep` is asked about each token in order.
  template <typename Predicate>
  void Filter(Predicate keep) {
    std::vector<Part> kept;
    bool has_gap = false;
    for (Part& part : parts) {
      part.follows_gap |= has_gap;
      has_gap = !keep(part);
      if (!has_gap) kept.push_back(std::move(part));
    }
    ends_in_gap |= has_gap;
    parts = std::move(kept);
  }

  void Widen(const std::string& name) {
    const Pattern other(name);
    auto next = other.parts.begin();
    Filter([&](Part& part) {
      const auto found = std::ranges::find(next, other.parts.end(), part.token, &Part::token);
      if (found == other.parts.end()) return false;
      part.follows_gap |= found != next || found->follows_gap;
      next = found + 1;
      return true;
    });
    ends_in_gap |= next != other.parts.end() || other.ends_in_gap;
  }

  std::string Text() && {
    size_t length = 0;
    Filter([&](const Part& part) { return (length += part.token.size() + 2) <= kLongestName; });
    std::string text;
    for (const Part& part : parts)
      text += (&part == parts.data() ? "" : "_") + std::string(part.follows_gap ? "*" : "") + part.token;
    return ends_in_gap ? text + "*" : text;
  }

  std::vector<Part> parts;
  bool ends_in_gap;
};

}  // namespace

std::vector<std::string> NameTokens(const std::string& name) {
  std::vector<std::string> tokens;
  const std::vector<std::string> pieces = absl::StrSplit(std::string(Identifier(name)), '_');
  for (const std::string& piece : pieces) {
    if (IsNumber(piece) && !tokens.empty()) {
      tokens.back() += "_" + piece;
    } else {
      tokens.push_back(piece);
    }
  }
  return tokens;
}

bool IsTileToken(const std::string& token) {
  const std::vector<std::string> sizes = absl::StrSplit(token.substr(token.starts_with("MT") ? 2 : 0), 'x');
  return sizes.size() > 1 && std::ranges::all_of(sizes, IsNumber);
}

std::vector<std::string> FoldNames(std::span<const std::string> names) {
  std::map<std::string, std::vector<std::string>> families;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    const std::string_view identifier = Identifier(name);
    families[std::string(identifier.substr(0, identifier.find('_')))].push_back(name);
  }
  std::multimap<size_t, std::string, std::greater<>> ranked;
  for (const auto& [first, family] : families) {
    Pattern pattern(family.front());
    for (const std::string& name : family) pattern.Widen(name);
    // What long names share past their first difference is mostly defaults.
    bool is_past_gap = false;
    if (family.front().size() > kLongestName) {
      pattern.Filter([&](const Pattern::Part& part) {
        is_past_gap |= part.follows_gap && &part != pattern.parts.data();
        return !is_past_gap;
      });
    }
    const bool is_whole = family.size() == 1 && family.front().size() <= kLongestName;
    // Names such as "gemm_1" and "gemm_2" share less than a token.
    if (pattern.parts.empty()) pattern.parts.push_back({first, Identifier(family.front()) != family.front()});
    ranked.emplace(family.size(), is_whole ? family.front() : std::move(pattern).Text());
  }
  std::vector<std::string> globs;
  globs.reserve(ranked.size());
  for (auto& [count, glob] : ranked) globs.push_back(std::move(glob));
  return globs;
}

NameFolder::NameFolder(std::span<const std::string> names) {
  bool is_first = true;
  for (const std::string& name : names) {
    if (name.size() <= kLongestName) continue;
    std::vector<std::string> tokens = NameTokens(name);
    std::ranges::sort(tokens);
    if (std::exchange(is_first, false)) common_ = tokens;
    std::erase_if(common_,
                  [&](const std::string& token) { return !std::ranges::binary_search(tokens, token); });
  }
}

std::string NameFolder::operator()(const std::string& name) const {
  if (name.size() <= kLongestName) return name;
  Pattern pattern(name);
  bool is_past_tile = false;
  pattern.Filter([&](const Pattern::Part& part) {
    const bool keeps = !is_past_tile || !std::ranges::binary_search(common_, part.token);
    is_past_tile |= IsTileToken(part.token);
    return keeps;
  });
  const std::string folded = std::move(pattern).Text();
  return folded == "*" ? name.substr(0, kLongestName) + "*" : folded;
}

}  // namespace wavegate
