#pragma once

#include <string>

#include "common/client/connection.h"
#include "wavegate/v1/comparison.pb.h"

namespace wavegate::cli {

struct EndedJob {
  std::string id;
  v1::Report report;
};

// Compares two jobs as `diff` compares files. It downloads the files whose code differs, for their
// instructions. A file that has expired leaves those out, and its findings are compared all the same.
absl::StatusOr<v1::Comparison> CompareJobs(client::Connection& server, EndedJob before, EndedJob after);

}  // namespace wavegate::cli
