#include "cli/suppression_file.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

// Faults are thrown as yaml-cpp throws its own, so that all of them get a line in one place.
namespace wavegate::cli {
namespace {

std::map<std::string, YAML::Node> Fields(const YAML::Node& node, const std::vector<std::string>& keys) {
  const std::string expected = absl::StrJoin(keys, ", ");
  if (!node.IsMap()) throw YAML::Exception(node.Mark(), "expected a mapping with the keys " + expected);
  std::map<std::string, YAML::Node> fields;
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

v1::Suppression ParseEntry(const YAML::Node& node) {
  std::map<std::string, std::string> values;
  for (const auto& [key, value] : Fields(node, {"fingerprint", "kernel", "kind", "reason"})) {
    values[key] = std::string(absl::StripAsciiWhitespace(value.Scalar()));
    // Taking it as absent would widen the entry.
    if (values[key].empty()) throw YAML::Exception(node.Mark(), "'" + key + "' needs one line of text");
  }
  if (!values.contains("reason")) throw YAML::Exception(node.Mark(), "the entry needs a 'reason'");
  if (!values.contains("fingerprint") && !values.contains("kernel")) {
    throw YAML::Exception(node.Mark(), "the entry needs a 'fingerprint' or a 'kernel'");
  }
  v1::Suppression entry;
  entry.set_fingerprint(absl::AsciiStrToLower(values["fingerprint"]));
  entry.set_kernel(values["kernel"]);
  entry.set_kind(values["kind"]);
  entry.set_reason(values["reason"]);
  return entry;
}

std::vector<v1::Suppression> ParseDocument(const YAML::Node& root) {
  std::map<std::string, YAML::Node> fields = Fields(root, {"version", "suppressions"});
  if (!fields.contains("version")) throw YAML::Exception(root.Mark(), "the file needs 'version: 1'");
  if (fields["version"].Scalar() != "1") {
    throw YAML::Exception(fields["version"].Mark(), "this wavegate reads only version 1");
  }
  const YAML::Node& list = fields["suppressions"];
  if (!list.IsNull() && !list.IsSequence())
    throw YAML::Exception(list.Mark(), "'suppressions' must be a list");
  std::vector<v1::Suppression> entries;
  for (const YAML::Node& node : list) entries.push_back(ParseEntry(node));
  return entries;
}

}  // namespace

absl::StatusOr<std::vector<v1::Suppression>> ParseSuppressions(const std::string& file_name,
                                                               const std::string& text) {
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    if (documents.size() > 1 && !documents[1].IsNull()) {
      throw YAML::Exception(documents[1].Mark(), "expected one YAML document");
    }
    return ParseDocument(documents.empty() ? YAML::Node() : documents.front());
  } catch (const YAML::ParserException& error) {
    // Escaped, as the cause is often a character that does not show: a tab or a no-break space.
    const std::vector<std::string> lines = absl::StrSplit(text, '\n');
    const size_t line = std::min<size_t>(error.mark.line, lines.size() - 1);
    return absl::InvalidArgumentError(absl::StrFormat("%s:%d: this is not YAML (%s): \"%.80s\"", file_name,
                                                      line + 1, error.msg, absl::CHexEscape(lines[line])));
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s:%d: %s", file_name, std::max(error.mark.line, 0) + 1, error.msg));
  }
}

std::string FormatSuppressions(const v1::CheckOptions& options) {
  YAML::Node root;
  root["version"] = 1;
  root["suppressions"] = YAML::Node(YAML::NodeType::Sequence);
  for (const v1::Suppression& entry : options.suppressions()) {
    YAML::Node item;
    if (!entry.fingerprint().empty()) item["fingerprint"] = entry.fingerprint();
    if (!entry.kernel().empty()) item["kernel"] = entry.kernel();
    if (!entry.kind().empty()) item["kind"] = entry.kind();
    item["reason"] = entry.reason();
    root["suppressions"].push_back(item);
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace wavegate::cli
