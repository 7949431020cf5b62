#include "analyzers/verify/version.h"

#include "llvm/Config/llvm-config.h"

namespace wavegate::verify {

std::string EngineVersion() { return "wavegate " WAVEGATE_VERSION ", LLVM " LLVM_VERSION_STRING; }

}  // namespace wavegate::verify
