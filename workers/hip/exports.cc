// Every function of exports.map that no other file defines.

#include <dlfcn.h>

#include "workers/hip/connection.h"

namespace wavegate::hip {
namespace {

// hiprtc's functions have at most this many arguments, all of which are integers or pointers.
using Forwarded = uint64_t (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                               uint64_t);

// The compiler needs no GPU, so the real one serves.
Forwarded RealCompilerFunction(const char* name) {
  void* function = nullptr;
  Call([&] {
    for (const char* file : {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5"}) {
      if (void* library = dlopen(file, RTLD_LAZY | RTLD_DEEPBIND)) function = dlsym(library, name);
      if (function != nullptr) return;
    }
    Lacks("hiprtc without a libhiprtc on the library path");
  });
  return reinterpret_cast<Forwarded>(function);
}

constexpr int kCompilerInternalError = 11;

}  // namespace

// A definition elsewhere takes the place of a weak one.
#define WAVEGATE_MISSING(name)                         \
  WAVEGATE_EXPORT __attribute__((weak)) Error name() { \
    return Call([] { Lacks(#name); });                 \
  }
#define WAVEGATE_FORWARDED(name)                                                                        \
  WAVEGATE_EXPORT uint64_t name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, \
                                uint64_t g, uint64_t h) {                                               \
    const Forwarded real = RealCompilerFunction(#name);                                                 \
    return real != nullptr ? real(a, b, c, d, e, f, g, h) : kCompilerInternalError;                     \
  }
#include "exports.inc"

}  // namespace wavegate::hip
