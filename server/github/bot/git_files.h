// Reads commits through their trees. A pull request's own list of files stops at 3,000 and follows its head
// as that moves, while a tree is whole and belongs to one commit.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/github/bot/context.h"
#include "server/github/bot/snapshot.h"

namespace wavegate::github {

class GitFiles {
 public:
  // It lists only the folders that the configuration can lead to.
  GitFiles(const Context& context, const std::string& repository, const bot::Config& config);

  absl::StatusOr<gh::GitCommit> GetCommit(const std::string& sha) const;
  // This object must outlive the snapshot.
  absl::StatusOr<Snapshot> Read(const std::string& commit);

 private:
  absl::StatusOr<const gh::Tree*> GetTree(const std::string& sha, bool recursive);
  absl::Status List(const std::string& folder, const std::string& sha, Snapshot& snapshot);
  absl::StatusOr<bot::StoredFile> Store(const std::string& sha);

  const Context& context_;
  const Api api_;
  std::vector<std::string> roots_;
  // Two commits share most of theirs.
  std::map<std::string, gh::Tree> trees_;
  size_t folders_listed_ = 0;
  uint64_t bytes_downloaded_ = 0;
};

}  // namespace wavegate::github
