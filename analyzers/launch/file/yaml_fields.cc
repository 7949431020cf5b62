#include "analyzers/launch/file/yaml_fields.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"

namespace wavegate::launch::spec {
namespace {

// Aliases let a short file repeat a long list many times.
constexpr size_t kLongestList = 1000;

std::string Listed(const std::vector<std::string_view>& names) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

void CheckLength(const YAML::Node& node, std::string_view what) {
  if (node.size() > kLongestList)
    Fail(node, absl::StrFormat("%s has more than %d entries", what, kLongestList));
}

}  // namespace

int LineOf(const YAML::Node& node) { return std::max(node.Mark().line + 1, 1); }

void Fail(const YAML::Node& node, const std::string& message) { throw Error(LineOf(node), message); }

std::string Text(const YAML::Node& node, std::string_view what) {
  if (node.IsNull()) Fail(node, absl::StrFormat("%s has no value", what));
  if (!node.IsScalar()) Fail(node, absl::StrFormat("%s must be one value, not a list or a map", what));
  return node.Scalar();
}

std::vector<YAML::Node> Items(const YAML::Node& node, std::string_view what) {
  if (!node || node.IsNull()) return {};
  if (!node.IsSequence()) return {node};
  CheckLength(node, what);
  return {node.begin(), node.end()};
}

std::vector<std::pair<YAML::Node, YAML::Node>> Entries(const YAML::Node& node, std::string_view what) {
  if (!node || node.IsNull()) return {};
  if (!node.IsMap()) Fail(node, absl::StrFormat("%s must be a map of \"key: value\" entries", what));
  CheckLength(node, what);
  std::vector<std::pair<YAML::Node, YAML::Node>> entries;
  std::set<std::string> keys;
  for (const auto& entry : node) {
    if (!keys.insert(Text(entry.first, "a key")).second) {
      Fail(entry.first, absl::StrFormat("%s has the key \"%s\" twice", what, entry.first.Scalar()));
    }
    entries.emplace_back(entry.first, entry.second);
  }
  return entries;
}

size_t Choice(const YAML::Node& node, std::string_view what, const std::vector<std::string_view>& choices) {
  const std::string text = Text(node, what);
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    Fail(node, absl::StrFormat("unknown %s \"%s\"; the choices are %s", what, text, Listed(choices)));
  }
  return found - choices.begin();
}

Fields::Fields(const YAML::Node& node, std::string what, const std::vector<std::string_view>& keys)
    : node_(node), what_(std::move(what)) {
  for (const auto& [key, value] : Entries(node, what_)) {
    if (std::ranges::find(keys, key.Scalar()) != keys.end()) continue;
    const bool split = key.Scalar().find(')') != std::string::npos || key.Scalar().ends_with(']');
    Fail(key, absl::StrFormat(
                  "unknown key \"%s\" in %s; %s", key.Scalar(), what_,
                  split ? "inside { }, quote a value that has a comma" : "the keys are " + Listed(keys)));
  }
}

YAML::Node Fields::Required(std::string_view key) const {
  if (!(*this)[key]) Fail(node_, absl::StrFormat("%s needs the key \"%s\"", what_, key));
  return (*this)[key];
}

std::string_view Fields::OneOf(const std::vector<std::string_view>& keys) const {
  std::string_view present;
  for (const std::string_view key : keys) {
    if (!(*this)[key]) continue;
    if (!present.empty()) {
      Fail((*this)[key], absl::StrFormat("%s cannot have both \"%s\" and \"%s\"", what_, present, key));
    }
    present = key;
  }
  return present;
}

}  // namespace wavegate::launch::spec
