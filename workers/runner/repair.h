#pragma once

#include <stop_token>

#include "absl/status/statusor.h"
#include "workers/runner/runner.h"

namespace wavegate::runner {

// Whether a repair of findings from `least` upwards has to answer it.
bool IsOpen(const v1::Finding& finding, v1::Severity least);

// Has an engine work out the waits for the open findings of `file`, whose kernels start at `first_kernel`
// among those that the options select. Nothing has checked the result afresh.
absl::StatusOr<v1::RepairReply> ProposeRepair(const Input& input, const v1::CheckOptions& options,
                                              const v1::FileReport& file, v1::Severity least,
                                              bool weakest_waits = false, size_t first_kernel = 0,
                                              const std::stop_token& stop = {});

}  // namespace wavegate::runner
