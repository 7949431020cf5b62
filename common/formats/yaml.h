// Strict YAML. Faults are thrown as yaml-cpp throws its own, so that all of them get a line in one place.
#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace wavegate::formats {

// The one document of a file as it was typed. Throws YAML::Exception.
YAML::Node LoadDocument(const std::string& typed);

// Passes the one document of `typed` to `read`. A failure names `file_name` and the line.
absl::Status ReadYaml(const std::string& file_name, const std::string& typed,
                      absl::FunctionRef<void(const YAML::Node&)> read);

using YamlFields = std::map<std::string, YAML::Node>;

// Throws unless `node` is a mapping whose keys are distinct and among `keys`.
YamlFields Fields(const YAML::Node& node, const std::vector<std::string>& keys);

// Throws unless the fields of `root` say "version: 1".
void RequireFirstVersion(const YAML::Node& root, const YamlFields& fields);

}  // namespace wavegate::formats
