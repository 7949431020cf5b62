#include "common/formats/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <sstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace wavegate::formats {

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

}  // namespace

YAML::Node LoadDocument(const std::string& typed) {
  const std::string text = Plain(typed);
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (OneDocument check; parser.HandleNextDocument(check);) {
  }
  return YAML::Load(text);
}

absl::Status ReadYaml(const std::string& file_name, const std::string& typed,
                      absl::FunctionRef<void(const YAML::Node&)> read) {
  try {
    read(LoadDocument(typed));
    return absl::OkStatus();
  } catch (const YAML::ParserException& error) {
    // Escaped, as the cause is often a character that does not show, such as a tab.
    const std::vector<std::string> lines = absl::StrSplit(Plain(typed), '\n');
    const size_t line = std::min<size_t>(error.mark.line, lines.size() - 1);
    return absl::InvalidArgumentError(absl::StrFormat("%s:%d: this is not YAML (%s): \"%.80s\"", file_name,
                                                      line + 1, error.msg, absl::CHexEscape(lines[line])));
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s:%d: %s", file_name, std::max(error.mark.line, 0) + 1, error.msg));
  }
}

YamlFields Fields(const YAML::Node& node, const std::vector<std::string>& keys) {
  const std::string expected = absl::StrJoin(keys, ", ");
  if (!node.IsMap()) throw YAML::Exception(node.Mark(), "expected a mapping with the keys " + expected);
  YamlFields fields;
  for (const auto& field : node) {
    const std::string& key = field.first.Scalar();
    if (std::ranges::find(keys, key) == keys.end()) {
      throw YAML::Exception(field.first.Mark(),
                            absl::StrFormat("unknown key '%s'; the keys are %s", key, expected));
    }
    if (!fields.emplace(key, field.second).second) {
      throw YAML::Exception(field.first.Mark(), "'" + key + "' is given twice");
    }
  }
  return fields;
}

void RequireFirstVersion(const YAML::Node& root, const YamlFields& fields) {
  if (!fields.contains("version")) throw YAML::Exception(root.Mark(), "the file needs 'version: 1'");
  if (fields.at("version").Scalar() != "1") {
    throw YAML::Exception(fields.at("version").Mark(), "this wavegate reads only version 1");
  }
}

}  // namespace wavegate::formats
