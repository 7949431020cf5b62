#include "common/formats/suppression_file.h"

#include <map>

#include "absl/strings/ascii.h"
#include "common/formats/yaml.h"

namespace wavegate::formats {
namespace {

v1::Suppression ParseEntry(const YAML::Node& node) {
  std::map<std::string, std::string> values;
  const yaml::Fields fields(node, "the entry", {"fingerprint", "cause", "kernel", "kind", "reason"});
  for (const auto& [name, value] : fields.entries()) {
    const std::string& key = name.Scalar();
    values[key] = std::string(absl::StripAsciiWhitespace(value.Scalar()));
    // Taking it as absent would widen the entry.
    if (values[key].empty()) yaml::Fail(node, "'" + key + "' needs one line of text");
  }
  fields.Required("reason");
  if (!values.contains("fingerprint") && !values.contains("cause") && !values.contains("kernel")) {
    yaml::Fail(node, "the entry needs a 'cause', a 'fingerprint' or a 'kernel'");
  }
  v1::Suppression entry;
  entry.set_fingerprint(absl::AsciiStrToLower(values["fingerprint"]));
  entry.set_cause(absl::AsciiStrToLower(values["cause"]));
  entry.set_kernel(values["kernel"]);
  entry.set_kind(values["kind"]);
  entry.set_reason(values["reason"]);
  return entry;
}

}  // namespace

std::vector<v1::Suppression> ReadSuppressionList(const YAML::Node& list) {
  if (!list.IsNull() && !list.IsSequence()) yaml::Fail(list, "'suppressions' must be a list");
  std::vector<v1::Suppression> entries;
  for (const YAML::Node& node : list) entries.push_back(ParseEntry(node));
  return entries;
}

absl::StatusOr<std::vector<v1::Suppression>> ParseSuppressions(const std::string& file_name,
                                                               const std::string& text) {
  std::vector<v1::Suppression> entries;
  absl::Status status = yaml::ReadYaml(file_name, text, [&](const YAML::Node& root) {
    const yaml::Fields fields(root, "a suppression file", {"version", "suppressions"});
    fields.RequireFirstVersion();
    if (fields["suppressions"]) entries = ReadSuppressionList(fields["suppressions"]);
  });
  if (!status.ok()) return status;
  return entries;
}

std::string FormatSuppressions(const v1::CheckOptions& options) {
  YAML::Node root;
  root["version"] = 1;
  root["suppressions"] = YAML::Node(YAML::NodeType::Sequence);
  for (const v1::Suppression& entry : options.suppressions()) {
    YAML::Node item;
    if (!entry.fingerprint().empty()) item["fingerprint"] = entry.fingerprint();
    if (!entry.cause().empty()) item["cause"] = entry.cause();
    if (!entry.kernel().empty()) item["kernel"] = entry.kernel();
    if (!entry.kind().empty()) item["kind"] = entry.kind();
    item["reason"] = entry.reason();
    root["suppressions"].push_back(item);
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace wavegate::formats
