// Browsers' sessions. A session's secret is accepted wherever a token is, with its token's name and at most
// the role SUBMIT, until it expires or that token ends. The database holds only its SHA-256.
#pragma once

#include <chrono>
#include <string>

#include "server/store/database.h"

namespace wavegate::store {

inline constexpr std::chrono::seconds kSessionLife = std::chrono::days(14);
inline constexpr std::chrono::seconds kSignInCodeLife = std::chrono::hours(1);

// PermissionDenied if `token` is no token.
absl::StatusOr<std::string> CreateSignInCode(Database& database, const std::string& token);

// Takes a token that may read, or a sign-in code, which it uses up. Otherwise Unauthenticated.
absl::StatusOr<std::string> StartSession(Database& database, const std::string& token_or_code);
absl::Status EndSession(Database& database, const std::string& session);

}  // namespace wavegate::store
