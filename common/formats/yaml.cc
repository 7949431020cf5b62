#include "common/formats/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace wavegate::formats::yaml {
namespace {

// Text copied from a web page has no-break spaces, and yaml-cpp does not take a lone CR for a line end.
std::string Plain(const std::string& typed) {
  return absl::StrReplaceAll(typed, {{"\u00a0", " "}, {"\r\n", "\n"}, {"\r", "\n"}});
}

// YAML::Load drops whatever follows the first document. YAML::LoadAll never returns from a stray comma, at
// which it finds one empty document after another.
class OneDocument final : public YAML::EventHandler {
  using Style = YAML::EmitterStyle::value;
  using Text = const std::string&;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (documents_++ > 0 && mark.pos == start_) throw YAML::ParserException(mark, "a stray comma");
    start_ = mark.pos;
  }
  void OnScalar(const YAML::Mark& mark, Text, YAML::anchor_t, Text) override { OnContent(mark); }
  void OnSequenceStart(const YAML::Mark& mark, Text, YAML::anchor_t, Style) override { OnContent(mark); }
  void OnMapStart(const YAML::Mark& mark, Text, YAML::anchor_t, Style) override { OnContent(mark); }
  void OnContent(const YAML::Mark& mark) const {
    if (documents_ > 1) throw YAML::Exception(mark, "expected one YAML document");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnSequenceEnd() override {}
  void OnMapEnd() override {}

  int documents_ = 0;
  int start_ = 0;
};

YAML::Node LoadDocument(const std::string& typed) {
  const std::string text = Plain(typed);
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (OneDocument check; parser.HandleNextDocument(check);) {
  }
  return YAML::Load(text);
}

std::string Listed(const std::vector<std::string_view>& names) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

void CheckLength(const YAML::Node& node, std::string_view what, size_t most) {
  if (node.size() > most) Fail(node, absl::StrFormat("%s has more than %d entries", what, most));
}

}  // namespace

absl::Status ReadYaml(const std::string& file_name, const std::string& typed,
                      absl::FunctionRef<void(const YAML::Node&)> read) {
  try {
    read(LoadDocument(typed));
    return absl::OkStatus();
  } catch (const YAML::ParserException& error) {
    // Escaped, as the cause is often a character that does not show, such as a tab.
    const std::vector<std::string> lines = absl::StrSplit(Plain(typed), '\n');
    const size_t line = std::min<size_t>(error.mark.line, lines.size() - 1);
    const char* hint = absl::StrContains(typed, "\n\t") ? "; indent with spaces, not tabs" : "";
    return absl::InvalidArgumentError(absl::StrFormat("%s:%d: this is not YAML (%s): \"%.80s\"%s", file_name,
                                                      line + 1, error.msg, absl::CHexEscape(lines[line]),
                                                      hint));
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s:%d: %s", file_name, std::max(error.mark.line, 0) + 1, error.msg));
  }
}

int LineOf(const YAML::Node& node) { return std::max(node.Mark().line + 1, 1); }

void Fail(const YAML::Node& node, const std::string& message) { throw YAML::Exception(node.Mark(), message); }

std::string Text(const YAML::Node& node, std::string_view what) {
  if (node.IsNull()) Fail(node, absl::StrFormat("%s has no value", what));
  if (!node.IsScalar()) Fail(node, absl::StrFormat("%s must be one value, not a list or a map", what));
  return node.Scalar();
}

std::vector<YAML::Node> Items(const YAML::Node& node, std::string_view what, size_t most) {
  if (!node || node.IsNull()) return {};
  if (!node.IsSequence()) return {node};
  CheckLength(node, what, most);
  return {node.begin(), node.end()};
}

std::vector<std::pair<YAML::Node, YAML::Node>> Entries(const YAML::Node& node, std::string_view what) {
  if (!node || node.IsNull()) return {};
  if (!node.IsMap()) Fail(node, absl::StrFormat("%s must be a map of \"key: value\" entries", what));
  CheckLength(node, what, kLongestList);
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
  const auto found = std::ranges::find(choices, absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)));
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

void Fields::RequireFirstVersion() const {
  if (!(*this)["version"]) Fail(node_, what_ + " starts with \"version: 1\"");
  Choice((*this)["version"], "version", {"1"});
}

}  // namespace wavegate::formats::yaml
