// Checks two versions of the same files, and whatever they have in common only once.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "workers/runner/runner.h"

namespace wavegate::runner {

// The first `earlier` inputs are one version. The results are those of RunAll. A later file or kernel takes
// the report of an earlier one that has the same bytes and the same siblings.
absl::StatusOr<std::vector<FileResult>> RunVersions(std::span<const Input> inputs, size_t earlier,
                                                    const v1::CheckOptions& options,
                                                    const Settings& settings);

}  // namespace wavegate::runner
