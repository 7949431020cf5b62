#include "server/service/access.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/store/jobs.h"

namespace wavegate::service {
namespace {

constexpr absl::string_view kScheme = "Bearer ";
// Nothing is notified when a session expires, and a connection pooler may drop what is.
constexpr std::chrono::seconds kTrustTime(5);

// A method without a rule is for admins alone.
bool Allows(v1::Role held, v1::Role needed) {
  return held == v1::ADMIN || held == needed || (held == v1::SUBMIT && needed == v1::READ);
}

absl::StatusOr<store::Caller> Identify(Backend& backend, server::Method method,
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

absl::Status CheckJobs(const Context& context) {
  for (const std::string& id : context.job_ids)
    WAVEGATE_RETURN_IF_ERROR(store::CheckJobInScope(context.backend.database, context.caller, id));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> BearerToken(const std::string& authorization) {
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError("this needs a token, in the header 'Authorization: Bearer TOKEN'");
  }
  return std::string(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
}

absl::Status Authorize(Context& context) {
  context.authorize_time = std::chrono::steady_clock::now();
  WAVEGATE_ASSIGN_OR_RETURN(context.caller,
                            Identify(context.backend, context.method, context.call.authorization()));
  return CheckJobs(context);
}

absl::Status Reauthorize(Context& context) {
  const bool is_stale = context.access_changes.Wait({}) ||
                        std::chrono::steady_clock::now() > context.authorize_time + kTrustTime;
  return is_stale ? Authorize(context) : absl::OkStatus();
}

absl::Status CheckNamedJobs(Context& context, const google::protobuf::Message& request) {
  for (const char* name : {"job_id", "baseline_job_id"}) {
    const google::protobuf::FieldDescriptor* field = request.GetDescriptor()->FindFieldByName(name);
    std::string id = field == nullptr ? "" : request.GetReflection()->GetString(request, field);
    if (!id.empty()) context.job_ids.push_back(std::move(id));
  }
  return CheckJobs(context);
}

}  // namespace wavegate::service
