// A solution for a Tensile kernel that has no .dat file, from its name, its arguments and its custom.config.
#pragma once

#include <optional>

#include "analyzers/input/object/code_object.h"
#include "analyzers/launch/tensile/solution.h"

namespace wavegate::tensile {

// Empty if the kernel has neither a Tensile GEMM's name nor a custom.config. What the kernel does not record
// is left off: the split factor, the stagger and the workgroup mapping.
std::optional<Solution> Recognize(const object::Kernel& kernel);

}  // namespace wavegate::tensile
