// The files of one commit, from its tree or from a workflow's artifacts.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "server/store/blobs.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::github {

struct Snapshot {
  // By path: something that differs if the bytes do.
  std::map<std::string, std::string> files;
  // The same for symbolic links, which are not followed.
  std::map<std::string, std::string> links;
  // Makes a blob of the file that has this value in `files`.
  std::function<absl::StatusOr<bot::StoredFile>(const std::string& id)> store;
  // For artifacts: the commit's tree, which has the launch files.
  const Snapshot* tree = nullptr;
};

// Those that were added, removed or changed.
std::set<std::string> ChangedPaths(const Snapshot& before, const Snapshot& after);

// Stores a file as a blob, and notes what it includes.
class FileWriter {
 public:
  explicit FileWriter(store::Database& database) : blob_(database) {}

  absl::Status Append(std::string_view bytes);
  absl::StatusOr<bot::StoredFile> Finish();

 private:
  store::BlobWriter blob_;
  std::string text_;
  bool is_text_ = true;
};

// OutOfRange past `most_bytes`.
absl::StatusOr<std::string> ReadWhole(store::Database& database, const std::string& sha256,
                                      uint64_t most_bytes);

}  // namespace wavegate::github
