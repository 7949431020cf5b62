#pragma once

#include <string>

namespace wavegate::verify {

// Names this engine and the LLVM that it was built with.
std::string EngineVersion();

}  // namespace wavegate::verify
