#include "server/store/sessions.h"

#include "common/base/crypto.h"
#include "common/base/status_macros.h"

namespace wavegate::store {

absl::StatusOr<std::string> CreateSignInCode(Database& database, const std::string& token) {
  constexpr char kCreate[] = R"sql(
      INSERT INTO sessions SELECT $1, sha256, true, now() + make_interval(secs => $3) FROM tokens WHERE sha256 = $2
      RETURNING 1)sql";
  std::string code = RandomHex();
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, database.Query(kCreate, {Sha256::Of(code), Sha256::Of(token),
                                                                      kSignInCodeLife.count()}));
  if (rows.empty()) return absl::PermissionDeniedError("a sign-in code takes a token");
  return code;
}

absl::StatusOr<std::string> StartSession(Database& database, const std::string& token_or_code) {
  constexpr char kStart[] = R"sql(
      WITH removed AS (DELETE FROM sessions WHERE expire_time < now() OR (is_code AND sha256 = $2) RETURNING *)
      INSERT INTO sessions SELECT $1, sha256, false, now() + make_interval(secs => $3) FROM tokens
      WHERE role <> 'WORKER' AND sha256 IN ($2, (SELECT token FROM removed WHERE expire_time >= now()))
      RETURNING 1)sql";
  std::string session = RandomHex();
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows,
      database.Query(kStart, {Sha256::Of(session), Sha256::Of(token_or_code), kSessionLife.count()}));
  if (rows.empty()) return absl::UnauthenticatedError("the server knows no such token that may read");
  return session;
}

absl::Status EndSession(Database& database, const std::string& session) {
  return database.Query("DELETE FROM sessions WHERE sha256 = $1", {Sha256::Of(session)}).status();
}

}  // namespace wavegate::store
