// The __device__ and __constant__ variables of a plan's code objects.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "analyzers/isa/program.h"
#include "analyzers/launch/plan/plan.h"

namespace wavegate::launch {

// The one that the buffer sets. Null if it sets none of this code object's.
const object::Variable* VariableSetBy(const Buffer& buffer, const object::CodeObject& code_object);

// Each buffer that names a variable must find it, and fit.
absl::Status CheckVariables(const Plan& plan);

// A note for each variable that the program refers to, if it starts as zeroes and the plan leaves it so.
std::vector<std::string> UnsetVariables(const Plan& plan, const object::CodeObject& code_object,
                                        const isa::Program& program);

}  // namespace wavegate::launch
