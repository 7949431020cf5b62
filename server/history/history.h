// Reads the history of branches. Errors are those that history.proto gives for the methods of the same names.
#pragma once

#include "server/store/scope.h"
#include "wavegate/v1/history.pb.h"

namespace wavegate::store {

absl::StatusOr<v1::ListBranchesResponse> ListBranches(Database& database, const Caller& caller);
absl::StatusOr<v1::Overview> GetOverview(Database& database, const Caller& caller,
                                         const v1::GetOverviewRequest& request);
absl::StatusOr<v1::ListHazardsResponse> ListHazards(Database& database, const Caller& caller,
                                                    const v1::ListHazardsRequest& request);

}  // namespace wavegate::store
