// Who may call what. Each method's rule, in its .proto, names the least role that allows it.
#pragma once

#include "server/service/methods.h"

namespace wavegate::service {

// The secret in `authorization`, or Unauthenticated.
absl::StatusOr<std::string> BearerToken(const std::string& authorization);

// Sets the context's caller, if its token allows the method and the jobs that the call is known to name.
// Otherwise Unauthenticated, PermissionDenied or NotFound.
absl::Status Authorize(Context& context);

// For a call that has been waiting. It asks the database only if something may have changed.
absl::Status Reauthorize(Context& context);

}  // namespace wavegate::service
