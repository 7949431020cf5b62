// A task's view of the server's cache of kernel results.
//
// A key is the hash of the engine's program, the options, the siblings and the engine's digest of the kernel.
// That digest covers the whole file only for a kernel that depends on the rest of it.
#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "common/client/connection.h"
#include "wavegate/v1/worker.pb.h"
#include "workers/runner/runner.h"

namespace wavegate::lease {

class TaskCache {
 public:
  // Fails if the engine's program cannot be read.
  static absl::StatusOr<TaskCache> Open(const v1::Task& task, const std::filesystem::path& engine);

  // A server that does not answer only costs time.
  runner::KnownKernels Recall(client::Connection& server, const runner::Identities& kernels,
                              const std::stop_token& stop) const;
  // Marks the kernels that were checked afresh as worth keeping.
  void Offer(const runner::Identities& checked, v1::TaskResult& result) const;

 private:
  TaskCache(const v1::Task& task, std::string context) : task_(&task), context_(std::move(context)) {}

  std::string Key(const v1::KernelIdentity& kernel) const;

  const v1::Task* task_;
  std::string context_;
};

}  // namespace wavegate::lease
