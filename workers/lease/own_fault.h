// Tells a worker's own faults, such as a full disk, from those that a task would meet on any worker.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace wavegate::lease {

inline constexpr char kOwnFaultPayload[] = "wavegate/own-fault";

inline absl::Status AsOwnFault(const absl::Status& cause) {
  absl::Status fault = absl::InternalError(cause.message());
  fault.SetPayload(kOwnFaultPayload, absl::Cord());
  return fault;
}

inline bool IsOwnFault(const absl::Status& status) { return status.GetPayload(kOwnFaultPayload).has_value(); }

}  // namespace wavegate::lease
