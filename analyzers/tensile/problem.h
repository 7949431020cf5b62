// The buffers and the reference of a Tensile GEMM, and the arguments that describe them.
#pragma once

#include <string>

#include "analyzers/launch/plan.h"
#include "analyzers/tensile/arguments.h"
#include "analyzers/tensile/run.h"

namespace wavegate::tensile {

// Sets the arguments as a kernel that writes D itself takes them.
void AddProblem(const Run& run, launch::Plan& plan, Arguments& arguments);

}  // namespace wavegate::tensile
