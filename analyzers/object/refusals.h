// Refusals that several formats share. Internal to object/.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "analyzers/isa/target.h"

namespace wavegate::object {

inline absl::Status ArchConflict(const std::string& file_targets, const isa::Target& arch) {
  return absl::InvalidArgumentError("the file is for " + file_targets + ", but --arch is " + arch.Name());
}

// `what` reads like "gfx803" or "code object version 2".
inline absl::Status Unsupported(const std::string& what) {
  if (what.starts_with("gfx936") || what.starts_with("gfx938")) {
    return absl::InvalidArgumentError(
        "this is Hygon DCU machine code for " + what +
        ", which LLVM cannot decode; check its assembly source or a dccobjdump listing");
  }
  return absl::InvalidArgumentError("the file is built for " + what +
                                    ", which wavegate does not support; see docs/inputs.md");
}

}  // namespace wavegate::object
