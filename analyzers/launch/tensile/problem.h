// The buffers and the reference of a Tensile GEMM, and the arguments that describe them.
#pragma once

#include <string>

#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {

// Sets the arguments as a kernel that writes D itself takes them.
void AddProblem(const Run& run, launch::Plan& plan, Arguments& arguments);

}  // namespace wavegate::tensile
