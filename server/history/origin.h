// Where a job's files came from, as its labels tell. docs/history.md lists the labels.
#pragma once

#include <google/protobuf/map.h>

#include <optional>
#include <string>

#include "absl/status/status.h"

namespace wavegate::store {

using LabelMap = google::protobuf::Map<std::string, std::string>;

// An empty label counts as absent, since that is what a CI's unset variable gives.
struct Origin {
  // Leaves out a time or an order that CheckOrigin would refuse.
  explicit Origin(const LabelMap& labels);

  bool FeedsHistory() const { return !branch.empty() && open_pull_request.empty(); }

  std::string repository, repository_url, branch, commit, author, open_pull_request, merged_pull_request;
  std::optional<int64_t> unix_micros;
  std::optional<int64_t> order;
};

// InvalidArgument if commit_time or commit_order cannot be read.
absl::Status CheckOrigin(const LabelMap& labels);

}  // namespace wavegate::store
