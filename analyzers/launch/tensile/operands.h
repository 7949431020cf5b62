// A and B as TensileLite's kernels take them: plain, swizzled, sparse, or with a scale for each block.
#pragma once

#include "analyzers/launch/tensile/matrices.h"

namespace wavegate::tensile {

// The plan must have its GEMM.
void AddOperands(const Run& run, Matrices& matrices, launch::Plan& plan);

}  // namespace wavegate::tensile
