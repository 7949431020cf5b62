// What lets a kernel's report serve again, for the same kernel in another file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyzers/verify/locator.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

// Whether the kernel refers to no code or data outside itself, so that the rest of its file cannot matter.
bool StandsAlone(const object::Kernel& kernel, const isa::Program& program);

// A hash of all that the file says of the kernel, apart from where it lies.
std::string KernelDigest(const object::CodeObject& code_object, const object::Kernel& kernel);

// Every place that the report names, however deep.
std::vector<v1::Location*> LocationsIn(v1::KernelReport& report);

// Gives each location the address and lines that it has in `locator`'s file. `old_address` is where the
// kernel was printed to start. False if one is not an instruction of the kernel.
bool Relocate(std::span<v1::Location* const> locations, uint64_t old_address, const object::Kernel& kernel,
              const Locator& locator);

}  // namespace wavegate::verify
