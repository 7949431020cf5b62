// Who may call what. Each method's rule, in its .proto, names the least role that allows it.
#pragma once

#include "server/service/methods.h"

namespace wavegate::service {

// The secret in `authorization`, or Unauthenticated.
absl::StatusOr<std::string> BearerToken(const std::string& authorization);

// The holder of the token in `authorization`, the header's value, if it may call `method`. Otherwise
// Unauthenticated or PermissionDenied.
absl::StatusOr<store::Caller> Authorize(Backend& backend, server::Method method,
                                        const std::string& authorization);

}  // namespace wavegate::service
