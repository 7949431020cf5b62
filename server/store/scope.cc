#include "server/store/scope.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "server/store/notifications.h"

namespace wavegate::store {

Parameter ScopeOf(const Caller& caller) {
  return caller.has_every_repository ? Parameter(std::nullopt) : Array(caller.repositories);
}

std::string InScope(const std::string& repository, const std::string& scope) {
  return absl::Substitute(
      "($1::text[] IS NULL OR lower($0) = ANY ($1) OR ($1 = '{}' AND lower($0) NOT IN (TABLE "
      "private_repositories)))",
      repository, scope);
}

std::string JobInScope(const std::string& scope) {
  return InScope("coalesce(labels ->> 'repository', '')", scope);
}

// With EXISTS, the planner would join all the kernels ahead of the search that leaves a few.
std::string KernelInScope(const std::string& scope) {
  return absl::StrCat(
      "(SELECT true FROM kernel_repositories AS seen WHERE seen.kernel = kernel_names.kernel AND ",
      InScope("seen.repository", scope), " LIMIT 1)");
}

std::string BlobInScope(const std::string& scope, const std::string& token) {
  return absl::Substitute(R"sql(($0::text[] IS NULL
      OR EXISTS (SELECT FROM uploads WHERE blob = blobs.id AND token = $1)
      OR EXISTS (SELECT FROM job_blobs JOIN jobs ON number = job WHERE blob = blobs.id AND $2)
      OR ($0 = '{}' AND NOT EXISTS (SELECT FROM job_blobs WHERE blob = blobs.id)
          AND EXISTS (SELECT FROM uploads JOIN tokens ON tokens.name = token WHERE blob = blobs.id AND repositories = '{}'))))sql",
                          scope, token, JobInScope(scope));
}

absl::Status CheckRepository(Session& sql, const Caller& caller, const std::string& repository) {
  if (caller.has_every_repository ||
      sql.Query("SELECT " + InScope("$1::text", "$2"), {repository, ScopeOf(caller)})[0].Boolean(0))
    return absl::OkStatus();
  if (caller.repositories.empty())
    return absl::PermissionDeniedError(
        repository + " takes a token that names it; see `wavegate token create --repository`");
  return absl::PermissionDeniedError("this token is only for " + absl::StrJoin(caller.repositories, ", ") +
                                     "; give one of those as the repository");
}

void NoteVisibility(Session& sql, const std::string& repository, bool is_private) {
  const Rows changed = sql.Query(
      is_private ? "INSERT INTO private_repositories VALUES (lower($1)) ON CONFLICT DO NOTHING RETURNING 1"
                 : "DELETE FROM private_repositories WHERE name = lower($1) RETURNING 1",
      {repository});
  if (!changed.empty()) Notify(sql, kAccessChanged);
}

}  // namespace wavegate::store
