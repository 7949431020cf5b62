// A list of accepted findings:
//
//   version: 1
//   suppressions:
//     - fingerprint: 3f9c2a71d04be865
//       reason: The upper half is never used.
//     - kernel: "Cijk_Ailk_*"
//       kind: wait-states
//       reason: Fixed in the next release of the generator.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavegate/v1/options.pb.h"

namespace YAML {  // NOLINT(readability-identifier-naming): yaml-cpp's own name.
class Node;
}

namespace wavegate::formats {

// The entries of a list within some file. Throws as the functions of yaml.h do.
std::vector<v1::Suppression> ReadSuppressionList(const YAML::Node& list);

// A failure names `file_name` and the line.
absl::StatusOr<std::vector<v1::Suppression>> ParseSuppressions(const std::string& file_name,
                                                               const std::string& text);

// The text of a file that lists the suppressions in `options`.
std::string FormatSuppressions(const v1::CheckOptions& options);

}  // namespace wavegate::formats
