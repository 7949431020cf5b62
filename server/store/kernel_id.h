// The id by which tables and URLs name a kernel. It stands for the name and the whole target.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::store {

// As PostgreSQL writes a uuid.
std::string KernelId(const v1::KernelReport& kernel);

// InvalidArgument unless `id` is empty or could be a kernel's.
absl::Status CheckKernelId(const std::string& id);

}  // namespace wavegate::store
