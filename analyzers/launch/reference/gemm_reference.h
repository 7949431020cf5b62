// The reference result of a GEMM: OpenBLAS for the products, then the epilogue in double precision.
#pragma once

#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/reference/expected.h"
#include "analyzers/launch/reference/inputs.h"

namespace wavegate::launch {

// The plan must have a GEMM. Adds each of its outputs to `expected`.
void AddGemmReference(const Plan& plan, const Contents& contents, Expectations& expected);

}  // namespace wavegate::launch
