// What opening a file needs to know besides its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "analyzers/isa/target.h"
#include "common/base/limits.h"

namespace wavegate::object {

struct Limit {
  uint64_t most;
  const char* flag;

  // ResourceExhausted if `amount` is past the limit. `what` reads like "bytes of source".
  absl::Status Check(uint64_t amount, const std::string& what) const {
    if (amount <= most) return absl::OkStatus();
    return absl::ResourceExhaustedError(std::to_string(amount) + " " + what + " is past the limit of " +
                                        std::to_string(most) + "; raise it with " + flag);
  }
};

struct OpenOptions {
  // Selects among a container's targets, and names the target of text that does not.
  std::optional<isa::Target> arch;
  // Each is NAME=VALUE.
  std::vector<std::string> defsyms;

  Limit file_bytes{limits::kFileBytes, "--max-file-bytes"};
  Limit unpacked_bytes{limits::kUnpackedBytes, "--max-unpacked-bytes"};
  Limit source_bytes{limits::kSourceBytes, "--max-source-bytes"};
  Limit kernels{limits::kKernels, "--max-kernels"};
};

}  // namespace wavegate::object
