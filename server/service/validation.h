// What a server accepts. It never looks inside a file: only the sandboxed engine does.
#pragma once

#include "absl/status/status.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::service {

// The most that a request may ask for: what the operator chose, and elsewhere the defaults of `check`.
v1::Limits Ceilings(const v1::Limits& chosen);

// InvalidArgument, naming the field, unless the request is well formed and within the ceilings.
absl::Status ValidateJob(const v1::CreateJobRequest& request, const v1::Limits& ceilings);

// InvalidArgument unless the token has a role and a name that is safe to show.
absl::Status ValidateToken(const v1::CreateTokenRequest& request);

// Fills in what `requested` leaves to the server, and lowers what is above the ceilings.
void ApplyLimits(const v1::Limits& chosen, v1::Limits& requested);

}  // namespace wavegate::service
