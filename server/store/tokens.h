// Access tokens. The database holds only their SHA-256, which is enough for secrets that are random.
#pragma once

#include <optional>
#include <string>

#include "server/store/scope.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::store {

// Makes a secret that was read from a file valid, and ends any other token of that name.
absl::Status RegisterToken(Database& database, const Caller& holder, const std::string& secret);

// `secret` is a token or a browser's session. Empty if it is unknown.
absl::StatusOr<std::optional<Caller>> FindCaller(Database& database, const std::string& secret);

// Errors are those that service.proto gives for the methods of the same names.
absl::StatusOr<v1::Token> CreateToken(Database& database, const v1::CreateTokenRequest& request);
absl::StatusOr<v1::ListTokensResponse> ListTokens(Database& database);
absl::StatusOr<v1::Token> RevokeToken(Database& database, const std::string& name);

}  // namespace wavegate::store
