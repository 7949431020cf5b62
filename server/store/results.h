// Reads reports, which are kept as an outline, a row per kernel and a row per finding.
// Errors are those that service.proto gives for the methods of the same names.
#pragma once

#include <map>
#include <string>

#include "server/store/scope.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::store {

// The report without its kernels.
v1::Report LoadOutline(Session& sql, int64_t job);
// The kernels at `positions`, which is an array or null for all, with their findings.
std::map<int64_t, v1::KernelResult> LoadKernels(Session& sql, int64_t job, const Parameter& positions);

absl::StatusOr<v1::Report> GetReport(Database& database, const std::string& job_id);
absl::StatusOr<v1::ListKernelsResponse> ListKernels(Database& database,
                                                    const v1::ListKernelsRequest& request);
absl::StatusOr<v1::ListFindingsResponse> ListFindings(Database& database,
                                                      const v1::ListFindingsRequest& request);
absl::StatusOr<v1::ListCausesResponse> ListCauses(Database& database, const v1::ListCausesRequest& request);
absl::StatusOr<v1::ListKernelHistoryResponse> ListKernelHistory(Database& database, const Caller& caller,
                                                                const v1::ListKernelHistoryRequest& request);

}  // namespace wavegate::store
