// The compiled kernels that a library launches around a GEMM whose sum is split: one that writes beta * C for
// atomics to add to, and one that adds up the parts and applies the epilogue.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {

// Looks a kernel up in the library's Kernels.so file.
using FindKernel = std::function<std::optional<launch::KernelRef>(const std::string& name)>;

struct HelperLaunches {
  std::optional<launch::Launch> before;
  std::optional<launch::Launch> after;
};

// `arguments` describe the problem. A kernel that is missing, or whose arguments are not the known ones, is
// an error that names it.
absl::StatusOr<HelperLaunches> MakeHelperLaunches(const Run& run, Arguments arguments,
                                                  const FindKernel& find);

}  // namespace wavegate::tensile
