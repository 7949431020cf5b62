// The .dat file beside a hipBLASLt or rocBLAS code object.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/tensile/solution.h"

namespace wavegate::tensile {

// A file that is not such a library is InvalidArgument. A solution with a type, a feature or a predicate that
// is not known here is returned as `unsupported`, unless the predicate is among the `assumed`.
absl::StatusOr<std::vector<Solution>> ReadSolutions(std::string_view bytes,
                                                    std::span<const std::string> assumed = {});

}  // namespace wavegate::tensile
