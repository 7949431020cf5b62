// Refusals that several formats share. Internal to object/.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "analyzers/isa/target.h"

namespace wavegate::object {

// Its code sets it apart from the faults of a file.
inline absl::Status ArchConflict(const std::string& file_targets, const isa::Target& arch) {
  return absl::FailedPreconditionError("the file is for " + file_targets + ", but --arch is " + arch.Name() +
                                       "; correct --arch, or leave it out");
}

// `what` reads like "gfx803" or "code object version 2".
inline absl::Status Unsupported(const std::string& what) {
  if (what.starts_with("gfx936") || what.starts_with("gfx938")) {
    return absl::InvalidArgumentError(
        "this is Hygon DCU machine code for " + what +
        ", which LLVM cannot decode; check its assembly source or a dccobjdump listing");
  }
  const bool is_processor = what.find("gfx") != std::string::npos;
  return absl::InvalidArgumentError(
      "the file is built for " + what + ", which wavegate does not support; " +
      (is_processor ? "build it for gfx900 to gfx950, gfx103x, gfx11 or gfx12"
                    : "build it for amdgcn-amd-amdhsa with -mcode-object-version=4 or later"));
}

}  // namespace wavegate::object
