#pragma once

#include "server/api/http/listener.h"

namespace wavegate::rest {

// The HTTP status and the JSON body that docs/api.md gives for an error.
http::Response Failure(const absl::Status& status);

}  // namespace wavegate::rest
