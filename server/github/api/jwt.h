#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace wavegate::github {

// The token with which an app proves who it is, for the next few minutes. `key` is its RSA key in PEM.
absl::StatusOr<std::string> MakeJwt(const std::string& app_id, const std::string& key);

}  // namespace wavegate::github
