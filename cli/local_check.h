#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "workers/runner/runner.h"

namespace wavegate::cli {

// Checks the inputs on this machine, with progress on a terminal.
absl::StatusOr<v1::Report> CheckLocally(std::span<const runner::Input> inputs,
                                        const v1::CheckOptions& options, int jobs);

}  // namespace wavegate::cli
