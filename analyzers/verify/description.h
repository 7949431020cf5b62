// The part of a kernel's report that says what its code is like, rather than what is wrong with it.
#pragma once

#include <span>

#include "analyzers/races/checked_run.h"
#include "analyzers/verify/locator.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

// Its hash and resources and, if the options ask for them, its listing and profile.
void DescribeCode(const object::CodeObject& code_object, const object::Kernel& kernel,
                  const isa::Program& program, const v1::CheckOptions& options, v1::KernelReport& report);

v1::Listing ListCode(const object::CodeObject& code_object, const object::Kernel& kernel,
                     const isa::Program& program);

// `traffic` is by instruction, or empty.
void AddTraffic(const Locator& locator, std::span<const races::Traffic> traffic, v1::KernelReport& report);

}  // namespace wavegate::verify
