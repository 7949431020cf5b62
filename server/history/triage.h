// What people have decided about findings. Errors are those that history.proto gives for the methods of the
// same names.
#pragma once

#include <string>

#include "server/store/scope.h"
#include "wavegate/v1/history.pb.h"

namespace wavegate::store {

absl::StatusOr<v1::Triage> SetTriage(Database& database, const v1::SetTriageRequest& request,
                                     const std::string& author);
absl::StatusOr<v1::ListTriageResponse> ListTriage(Database& database, const Caller& caller,
                                                  const v1::ListTriageRequest& request);

}  // namespace wavegate::store
