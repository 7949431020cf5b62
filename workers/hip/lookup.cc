// Finding one of this library's functions by its name, as Triton does.

#include <dlfcn.h>

#include <string>

#include "workers/hip/call.h"

namespace wavegate::hip {

WAVEGATE_EXPORT Error hipGetProcAddress(const char* name, void** function, int version, uint64_t /*flags*/,
                                        int* status) {
  return Call([&] {
    constexpr int kFirstWithNewProperties = 600;
    std::string own = &Out(name);
    if (version >= kFirstWithNewProperties && (own == "hipGetDeviceProperties" || own == "hipChooseDevice"))
      own += "R0600";
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&hipGetProcAddress), &library);
    Out(function) = dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), own.c_str());
    if (status != nullptr) *status = *function == nullptr ? 1 : 0;
    Require(*function != nullptr);
  });
}

}  // namespace wavegate::hip
