// Finds the kernels whose code or verdict differs between two jobs.
#pragma once

#include <string>
#include <vector>

#include "server/store/database.h"
#include "wavegate/v1/dashboard.pb.h"

namespace wavegate::store {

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

// Errors are those that dashboard.proto gives for ListChanges.
absl::StatusOr<Differences> FindDifferences(Database& database, const v1::ListChangesRequest& request);

}  // namespace wavegate::store
