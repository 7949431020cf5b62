// Where a job's files came from, as its labels tell. docs/history.md lists the labels.
#pragma once

#include <google/protobuf/map.h>

#include <optional>
#include <string>

#include "server/store/database.h"

namespace wavegate::store {

using LabelMap = google::protobuf::Map<std::string, std::string>;

// The value of the label whole_tree that names no part.
inline constexpr char kEntireTree[] = "true";

// An empty label counts as absent, since that is what a CI's unset variable gives.
struct Origin {
  // Leaves out a time or an order that CheckOrigin would refuse.
  explicit Origin(const LabelMap& labels);

  bool FeedsHistory() const { return !branch.empty() && open_pull_request.empty(); }

  std::string repository, repository_url, branch, commit, author, open_pull_request, merged_pull_request;
  // Empty unless the job holds every kernel of its commit, or of some named part of it.
  std::string whole_tree;
  // A path that the history leaves off the names of the job's files.
  std::string root;
  std::optional<int64_t> unix_micros;
  std::optional<int64_t> order;
};

// From a row whose first column is jsonb_build_object('labels', labels).
Origin ReadOrigin(const Row& row);

// InvalidArgument if commit_time or commit_order cannot be read.
absl::Status CheckOrigin(const LabelMap& labels);

}  // namespace wavegate::store
