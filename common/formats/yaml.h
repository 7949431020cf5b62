// Strict YAML, for launch files, suppression files and .wavegate.yaml.
//
//   absl::Status status = ReadYaml("a.yaml", text, [&](const YAML::Node& root) {
//     const Fields fields(root, "a launch file", {"version", "kernel"});
//     fields.RequireFirstVersion();
//     kernel = Text(fields.Required("kernel"), "kernel");
//   });
//
// Every other function throws for a node of the wrong form, so it belongs within ReadYaml. `what` names the
// node in messages.
#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace wavegate::formats::yaml {

// Passes the one document of `typed` to `read`. A failure names `file_name` and the line.
absl::Status ReadYaml(const std::string& file_name, const std::string& typed,
                      absl::FunctionRef<void(const YAML::Node&)> read);

// Aliases let a short file repeat a long list many times.
inline constexpr size_t kLongestList = 1000;

int LineOf(const YAML::Node& node);
[[noreturn]] void Fail(const YAML::Node& node, const std::string& message);

std::string Text(const YAML::Node& node, std::string_view what);
// A lone value counts as a list of one, and an absent node as an empty list.
std::vector<YAML::Node> Items(const YAML::Node& node, std::string_view what, size_t most = kLongestList);
// In the file's order. A repeated key is an error, and an absent node has no entries.
std::vector<std::pair<YAML::Node, YAML::Node>> Entries(const YAML::Node& node, std::string_view what);
// The position of the node's text, in either case, among `choices`.
size_t Choice(const YAML::Node& node, std::string_view what, const std::vector<std::string_view>& choices);

// A map whose keys are known beforehand.
class Fields {
 public:
  Fields(const YAML::Node& node, std::string what, const std::vector<std::string_view>& keys);

  // The node converts to false if the key is absent.
  YAML::Node operator[](std::string_view key) const { return node_[std::string(key)]; }
  YAML::Node Required(std::string_view key) const;
  // Which of `keys` is present, or "" if none is. Two are an error.
  std::string_view OneOf(const std::vector<std::string_view>& keys) const;
  std::vector<std::pair<YAML::Node, YAML::Node>> entries() const { return Entries(node_, what_); }

  // For a file's root.
  void RequireFirstVersion() const;

 private:
  const YAML::Node node_;
  std::string what_;
};

}  // namespace wavegate::formats::yaml
