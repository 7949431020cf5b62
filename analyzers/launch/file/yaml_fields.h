// Reads YAML nodes strictly. Every function throws spec::Error, with the line, for a node of the wrong form.
#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzers/launch/file/launch_spec.h"

namespace wavegate::launch::spec {

int LineOf(const YAML::Node& node);
[[noreturn]] void Fail(const YAML::Node& node, const std::string& message);

// `what` names the node in messages.
std::string Text(const YAML::Node& node, std::string_view what);
// A lone value counts as a list of one, and an absent node as an empty list.
std::vector<YAML::Node> Items(const YAML::Node& node, std::string_view what);
// In the file's order. A repeated key is an error, and an absent node has no entries.
std::vector<std::pair<YAML::Node, YAML::Node>> Entries(const YAML::Node& node, std::string_view what);
// The position of the node's text among `choices`.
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

 private:
  const YAML::Node node_;
  std::string what_;
};

}  // namespace wavegate::launch::spec
