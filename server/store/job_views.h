// Reads as much of a job as one page shows. Errors are those that dashboard.proto gives for the methods of
// the same names.
#pragma once

#include <string>
#include <vector>

#include "server/store/database.h"
#include "wavegate/v1/dashboard.pb.h"

namespace wavegate::store {

absl::StatusOr<v1::Grid> GetGrid(Database& database, const v1::GetGridRequest& request);

// Its report has the listing, if the job made one.
absl::StatusOr<v1::KernelDetail> GetKernel(Database& database, const std::string& job_id, uint32_t position);
absl::StatusOr<v1::KernelDetail> GetFinding(Database& database, const v1::GetFindingRequest& request);

struct Differences {
  struct Side {
    // Has only the kernels that differ, without listings.
    v1::Report report;
    // Their positions in the whole report, in order.
    std::vector<uint32_t> positions;
  };
  Side before, after;
  // As in ListChangesResponse.
  std::string next_page_token;
  uint32_t differing = 0;
};

absl::StatusOr<Differences> FindDifferences(Database& database, const v1::ListChangesRequest& request);

}  // namespace wavegate::store
