// A PostgreSQL cluster for one server alone, reached through a socket in its own folder.
//
//   auto cluster = Cluster::Start(data_directory / "postgres");
//   store::Database database((*cluster)->url());
//
// It is created on first use, restarted if it dies, and stopped with this object or with this process.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/daemon/cluster/program.h"

namespace wavegate::cluster {

class Cluster {
 public:
  // Returns once the cluster accepts connections.
  static absl::StatusOr<std::unique_ptr<Cluster>> Start(const std::filesystem::path& folder);

  // Valid in this process only.
  std::string url() const;

 private:
  explicit Cluster(std::filesystem::path folder) : folder_(std::move(folder)) {}

  absl::Status Claim();
  absl::Status Create();
  // Runs the cluster until it exits or is stopped, and calls `on_ready` if it gets that far.
  absl::Status Run(const std::stop_token& stop, const std::function<void()>& on_ready);
  void RemoveStaleLocks() const;
  absl::Status Failure(const char* what) const;

  const std::filesystem::path folder_;
  Surroundings surroundings_;
  std::jthread supervisor_;
};

}  // namespace wavegate::cluster
