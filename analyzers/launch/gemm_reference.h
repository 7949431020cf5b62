// The reference result of a GEMM: OpenBLAS for the products, then the epilogue in double precision.
#pragma once

#include "analyzers/launch/plan.h"
#include "analyzers/launch/problem_data.h"

namespace wavegate::launch {

// Reads the operands from `data.contents`, and adds each output to `data.expected`.
void AddGemmReference(const Plan& plan, const Gemm& gemm, ProblemData& data);

}  // namespace wavegate::launch
