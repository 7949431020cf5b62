// Making, listing and revoking access tokens.
#include "common/base/log.h"
#include "server/service/methods.h"
#include "server/service/validation.h"

namespace wavegate::service {
namespace {

absl::StatusOr<v1::Token> CreateToken(Context& context, const v1::CreateTokenRequest& request) {
  WAVEGATE_RETURN_IF_ERROR(ValidateToken(request));
  WAVEGATE_ASSIGN_OR_RETURN(v1::Token token, store::CreateToken(context.backend.database, request));
  Log("token created",
      {{"name", token.name()}, {"role", v1::Role_Name(token.role())}, {"by", context.caller.name}});
  return token;
}

absl::StatusOr<v1::ListTokensResponse> ListTokens(Context& context,
                                                  const v1::ListTokensRequest& /*request*/) {
  return store::ListTokens(context.backend.database);
}

absl::StatusOr<v1::Token> RevokeToken(Context& context, const v1::RevokeTokenRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(v1::Token token, store::RevokeToken(context.backend.database, request.name()));
  Log("token revoked", {{"name", token.name()}, {"by", context.caller.name}});
  return token;
}

}  // namespace

void AddTokenMethods(MethodTable& table) {
  table.Add(CreateToken);
  table.Add(ListTokens);
  table.Add(RevokeToken);
}

}  // namespace wavegate::service
