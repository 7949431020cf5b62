// What people have decided about findings. Errors are those that history.proto gives for the methods of the
// same names.
#pragma once

#include <string>

#include "common/report/assemble.h"
#include "server/store/scope.h"
#include "wavegate/v1/history.pb.h"

namespace wavegate::store {

// Starts the suppression_reason of a finding that was triaged as accepted or false.
inline constexpr char kTriagedAs[] = "triaged as ";

absl::StatusOr<v1::Triage> SetTriage(Database& database, const v1::SetTriageRequest& request,
                                     const std::string& author);
absl::StatusOr<v1::ListTriageResponse> ListTriage(Database& database, const Caller& caller,
                                                  const v1::ListTriageRequest& request);

// Excuses the findings that are accepted or false in the job's repository.
report::Excuse LoadExcuses(Session& sql, int64_t job);

}  // namespace wavegate::store
