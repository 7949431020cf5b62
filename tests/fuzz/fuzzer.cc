// libFuzzer's entry points. It passes over flags that start with two dashes, such as our --target=NAME.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>

#include "targets.h"

namespace {

wavegate::fuzz::Target chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's own declarations.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const auto& [name, target] : wavegate::fuzz::Targets()) {
    for (const char* word : std::span(*words, *count)) {
      if (word == "--target=" + name) chosen = target;
    }
  }
  if (chosen != nullptr) return 0;
  std::cerr << "Give --target=NAME, where tests/fuzz/run lists the names.\n";
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  chosen({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
