#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "analyzers/input/object/code_object.h"

namespace wavegate::verify {

// What a reader calls each 32-bit number that the kernel is passed, by offset. A Tensile kernel's sizes are
// M, N, batch and K.
std::map<uint32_t, std::string> NameArguments(const object::Kernel& kernel);

}  // namespace wavegate::verify
