// The results of single kernels, by owner and key. workers/lease/cache.h says what goes into a key.
#pragma once

#include <string>
#include <vector>

#include "server/store/database.h"
#include "wavegate/v1/worker.pb.h"

namespace wavegate::store {

// Keeps those of the result's kernels that it calls cacheable.
void CacheKernels(Session& sql, const std::string& owner, const v1::TaskResult& result);

// Empty if the lease is not held, or if its job asked for no cache.
absl::StatusOr<std::vector<v1::CachedKernel>> RecallKernels(Database& database,
                                                            const v1::RecallKernelsRequest& request);

}  // namespace wavegate::store
