#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "workers/runner/runner.h"

namespace wavegate::cli {

// Checks the inputs on this machine, with progress on a terminal. The first `earlier` of them may be another
// version of the rest, and what the two share is then checked once.
absl::StatusOr<v1::Report> CheckLocally(std::span<const runner::Input> inputs,
                                        const v1::CheckOptions& options, int jobs, size_t earlier = 0);

}  // namespace wavegate::cli
