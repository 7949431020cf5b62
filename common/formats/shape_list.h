#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::formats {

// Reads a shape per line, a table with columns named M, N, K and batch, or the shapes that stand among the
// other lines of a Tensile configuration or a benchmark script. A failure names `file_name` and the line.
absl::StatusOr<std::vector<v1::Shape>> ParseShapeList(const std::string& file_name, const std::string& text);

}  // namespace wavegate::formats
