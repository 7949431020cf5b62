#include "workers/lease/cache.h"

#include <mutex>

#include "common/base/crypto.h"
#include "common/base/status_macros.h"
#include "workers/lease/own_fault.h"

namespace wavegate::lease {
namespace {

namespace fs = std::filesystem;

// A version number would not tell two builds apart.
absl::StatusOr<std::string> HashEngine(const fs::path& engine) {
  static std::mutex mutex;
  static fs::file_time_type hashed_time;
  static std::string hash;
  const std::scoped_lock lock(mutex);
  std::error_code ignored;  // Reading it then fails.
  const fs::file_time_type time = fs::last_write_time(engine, ignored);
  if (hash.empty() || time != hashed_time) {
    WAVEGATE_ASSIGN_OR_RETURN(hash, Sha256::OfFile(engine));
    hashed_time = time;
  }
  return hash;
}

}  // namespace

absl::StatusOr<TaskCache> TaskCache::Open(const v1::Task& task, const fs::path& engine) {
  const absl::StatusOr<std::string> program = HashEngine(engine);
  if (!program.ok()) return AsOwnFault(program.status());
  v1::Input context = task.input();
  context.clear_file();
  // These choose among kernels and findings, and change none.
  context.mutable_options()->clear_kernels();
  context.mutable_options()->clear_kernels_must_match();
  context.mutable_options()->clear_suppressions();
  return TaskCache(task, Sha256::Of(*program + context.SerializeAsString()));
}

std::string TaskCache::Key(const v1::KernelIdentity& kernel) const {
  return Sha256::Of(context_ + kernel.digest());
}

runner::KnownKernels TaskCache::Recall(client::Connection& server, const runner::Identities& kernels,
                                       const std::stop_token& stop) const {
  std::multimap<std::string, size_t> indices;
  v1::RecallKernelsRequest request;
  *request.mutable_lease() = task_->lease();
  for (const auto& [index, kernel] : kernels) request.add_keys(indices.emplace(Key(kernel), index)->first);

  runner::KnownKernels known;
  const auto take = [&](const v1::CachedKernel& entry) {
    for (auto [at, end] = indices.equal_range(entry.key()); at != end; ++at) {
      *known[at->second].mutable_report() = entry.report();
      known[at->second].set_address(entry.address());
    }
  };
  server.Receive<v1::CachedKernel>(request, take, {stop}).IgnoreError();
  return known;
}

void TaskCache::Offer(const runner::Identities& checked, v1::TaskResult& result) const {
  for (const auto& [index, kernel] : checked) {
    v1::CachedKernel& entry = (*result.mutable_cacheable())[index - task_->kernel_begin()];
    entry.set_key(Key(kernel));
    entry.set_address(kernel.address());
  }
}

}  // namespace wavegate::lease
