// Finds kernels and follows one over time. Errors are those that history.proto gives for the methods of the
// same names.
#pragma once

#include "server/store/scope.h"
#include "wavegate/v1/history.pb.h"

namespace wavegate::store {

absl::StatusOr<v1::SearchKernelsResponse> SearchKernels(Database& database, const Caller& caller,
                                                        const v1::SearchKernelsRequest& request);
absl::StatusOr<v1::Timeline> GetTimeline(Database& database, const Caller& caller,
                                         const v1::GetTimelineRequest& request);

}  // namespace wavegate::store
