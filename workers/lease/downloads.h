// The files of a worker's current task. They have no names on disk, so a killed worker leaves nothing behind
// and a name from a job is never used as a path.
#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "common/base/descriptor.h"
#include "common/client/connection.h"
#include "wavegate/v1/worker.pb.h"
#include "workers/runner/runner.h"

namespace wavegate::lease {

class Downloads {
 public:
  explicit Downloads(client::Connection& server) : server_(server) {}

  // The paths are valid until the next call. The previous task's files are used again where they fit,
  // since the tasks of a large file come one after another.
  absl::StatusOr<runner::Input> Fetch(const v1::Input& input, const std::stop_token& stop);
  void Clear() { files_.clear(); }

 private:
  absl::StatusOr<runner::File> Fetch(const v1::File& file, const std::stop_token& stop);

  client::Connection& server_;
  std::map<std::string, Descriptor> files_;  // By SHA-256.
};

}  // namespace wavegate::lease
