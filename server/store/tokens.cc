#include "server/store/tokens.h"

#include "common/base/crypto.h"
#include "common/base/status_macros.h"
#include "server/store/json_row.h"
#include "server/store/notifications.h"

namespace wavegate::store {
namespace {

constexpr char kTokenJson[] = "to_jsonb(tokens) - 'sha256'";

}  // namespace

absl::Status RegisterToken(Database& database, const Caller& holder, const std::string& secret) {
  return database.Transact([&](Session& sql) {
    // Servers that start together register the same tokens.
    sql.Execute("LOCK tokens IN EXCLUSIVE MODE");
    sql.Query("DELETE FROM tokens WHERE name = $1 AND sha256 <> $2", {holder.name, Sha256::Of(secret)});
    Notify(sql, kAccessChanged);
    sql.Query(R"sql(
        INSERT INTO tokens (sha256, name, role, from_file) VALUES ($1, $2, $3, true)
        ON CONFLICT (sha256) DO UPDATE SET name = $2, role = $3, from_file = true, repositories = '{}')sql",
              {Sha256::Of(secret), holder.name, v1::Role_Name(holder.role)});
    return absl::OkStatus();
  });
}

absl::StatusOr<std::optional<Caller>> FindCaller(Database& database, const std::string& secret) {
  constexpr char kFind[] = R"sql(
      SELECT jsonb_build_object('name', name, 'role', role, 'repositories', repositories), is_session FROM (
        SELECT name, role, repositories, false AS is_session FROM tokens WHERE sha256 = $1
        UNION ALL SELECT name, role, repositories, true
        FROM sessions JOIN tokens ON tokens.sha256 = token
        WHERE sessions.sha256 = $1 AND NOT is_code AND expire_time > now()) AS found)sql";
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, database.Query(kFind, {Sha256::Of(secret)}));
  if (rows.empty()) return std::nullopt;
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Token token, FromJson<v1::Token>(rows[0]));
  const bool is_admin = token.role() == v1::ADMIN;
  return Caller{token.name(),
                is_admin && rows[0].Boolean(1) ? v1::SUBMIT : token.role(),
                is_admin,
                {token.repositories().begin(), token.repositories().end()}};
}

absl::StatusOr<v1::Token> CreateToken(Database& database, const v1::CreateTokenRequest& request) {
  const std::string secret = NewToken();
  const std::string insert = absl::StrCat(R"sql(
      INSERT INTO tokens (sha256, name, role, from_file, repositories)
      VALUES ($1, $2, $3, false, ARRAY(SELECT DISTINCT lower(unnest($4::text[])) ORDER BY 1))
      ON CONFLICT (name) DO NOTHING RETURNING )sql",
                                          kTokenJson);
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows,
      database.Query(insert, {Sha256::Of(secret), request.name(), v1::Role_Name(request.role()),
                              Array({request.repositories().begin(), request.repositories().end()})}));
  if (rows.empty())
    return absl::AlreadyExistsError("there is already a token named '" + request.name() + "'");
  WAVEGATE_ASSIGN_OR_RETURN(v1::Token token, FromJson<v1::Token>(rows[0]));
  token.set_secret(secret);
  return token;
}

absl::StatusOr<v1::ListTokensResponse> ListTokens(Database& database) {
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows, database.Query(absl::StrCat("SELECT ", kTokenJson, " FROM tokens ORDER BY name"), {}));
  v1::ListTokensResponse response;
  for (const Row& row : rows) {
    WAVEGATE_ASSIGN_OR_RETURN(*response.add_tokens(), FromJson<v1::Token>(row));
  }
  return response;
}

absl::StatusOr<v1::Token> RevokeToken(Database& database, const std::string& name) {
  return database.Transact<v1::Token>([&](Session& sql) -> absl::StatusOr<v1::Token> {
    const Rows rows =
        sql.Query(absl::StrCat("DELETE FROM tokens WHERE name = $1 RETURNING ", kTokenJson), {name});
    if (rows.empty()) return absl::NotFoundError("no token is named '" + name + "'");
    WAVEGATE_ASSIGN_OR_RETURN(v1::Token token, FromJson<v1::Token>(rows[0]));
    Notify(sql, kAccessChanged);
    if (!token.from_file()) return token;
    return absl::FailedPreconditionError("the server reads the token '" + name +
                                         "' from a file: replace the file and restart the server");
  });
}

}  // namespace wavegate::store
