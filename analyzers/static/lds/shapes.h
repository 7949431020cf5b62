// Checks a kernel of which only the largest workgroup is known.
#pragma once

#include "absl/functional/function_ref.h"
#include "analyzers/static/lds/lds_pass.h"

namespace wavegate::lds {

// `check` is CheckLds. The maximum serves as the size if the accesses fit the kernel's LDS, and if the shape
// makes no difference. Otherwise the result is empty.
std::optional<Result> CheckAtMaximum(Workgroup workgroup, absl::FunctionRef<Result(const Workgroup&)> check);

}  // namespace wavegate::lds
