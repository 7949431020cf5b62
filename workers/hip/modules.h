// The program's GPU code: what it registers before main, and what it loads later. The engine gets a
// registered bundle only when one of its kernels or variables is first used, since a library may have
// hundreds.
#pragma once

#include <string>
#include <vector>

#include "workers/hip/call.h"

namespace wavegate::hip {

struct Kernel {
  KernelFacts facts;
  std::vector<ArgumentSlot> arguments;
};

// For the host's function of a registered kernel, or a hipFunction_t.
const Kernel& KernelFor(const void* function);

// `symbol` is the host's twin of a device variable.
void* PartOfVariable(const void* symbol, size_t offset, size_t size);

struct Device : Properties {
  Device();
  std::string target;
};
// The first call settles the target, by the code that has been registered until then.
const Device& TheDevice();

}  // namespace wavegate::hip
