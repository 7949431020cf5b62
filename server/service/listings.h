// Disassembly on demand. Listings are too large to keep for every kernel of a library, and a server cannot
// disassemble, so a worker makes the one that is asked for, in a job of its own.
#pragma once

#include <optional>
#include <string>

#include "server/service/methods.h"
#include "wavegate/v1/dashboard.pb.h"

namespace wavegate::service {

// `kernel` is of job `job_id`. Gives nothing if the listing is not ready within `wait_seconds`.
absl::StatusOr<std::optional<v1::Listing>> ObtainListing(Context& context, const std::string& job_id,
                                                         const v1::KernelDetail& kernel,
                                                         uint32_t wait_seconds);

}  // namespace wavegate::service
