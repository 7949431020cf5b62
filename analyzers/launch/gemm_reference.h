// The reference result of a GEMM: OpenBLAS for the products, then the epilogue in double precision.
#pragma once

#include "analyzers/launch/expected.h"
#include "analyzers/launch/inputs.h"
#include "analyzers/launch/plan.h"

namespace wavegate::launch {

// The plan must have a GEMM. Adds each of its outputs to `expected`.
void AddGemmReference(const Plan& plan, const Contents& contents, Expectations& expected);

}  // namespace wavegate::launch
