#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "workers/runner/runner.h"

namespace wavegate::cli {

// The files that `paths` name, each once and with its siblings. A directory stands for the kernel files
// under it, in the order of their names; one that holds none is an error, as is a path that is missing.
absl::StatusOr<std::vector<runner::Input>> GatherInputs(const std::vector<std::string>& paths,
                                                        const std::vector<std::string>& include_folders,
                                                        const v1::CheckOptions& options);

}  // namespace wavegate::cli
