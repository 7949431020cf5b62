#include "server/service/access.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace wavegate::service {
namespace {

constexpr absl::string_view kScheme = "Bearer ";

// A method without a rule is for admins alone.
bool Allows(v1::Role held, v1::Role needed) {
  return held == v1::ADMIN || held == needed || (held == v1::SUBMIT && needed == v1::READ);
}

}  // namespace

absl::StatusOr<std::string> BearerToken(const std::string& authorization) {
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError("this needs a token, in the header 'Authorization: Bearer TOKEN'");
  }
  return std::string(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
}

absl::StatusOr<store::Caller> Authorize(Backend& backend, server::Method method,
                                        const std::string& authorization) {
  const v1::Role needed = method->options().GetExtension(v1::rule).role();
  if (authorization.empty() && backend.policy.anonymous_read && needed == v1::READ) {
    return store::Caller{.role = v1::READ};
  }
  WAVEGATE_ASSIGN_OR_RETURN(const std::string secret, BearerToken(authorization));
  WAVEGATE_ASSIGN_OR_RETURN(const std::optional<store::Caller> caller,
                            store::FindCaller(backend.database, secret));
  if (!caller) return absl::UnauthenticatedError("the server does not know this token");
  if (Allows(caller->role, needed)) return *caller;
  return absl::PermissionDeniedError(absl::StrCat(method->name(), " needs the role ", v1::Role_Name(needed),
                                                  ", and this token has ", v1::Role_Name(caller->role)));
}

}  // namespace wavegate::service
