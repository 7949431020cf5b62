#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace wavegate {

// What a listener proves itself with, in PEM. Both are empty for a listener without TLS.
struct TlsIdentity {
  bool enabled() const { return !certificate_chain.empty(); }

  std::string certificate_chain;
  std::string private_key;
};

// InvalidArgument if the file has no PEM block.
absl::StatusOr<std::string> ReadPem(const std::string& path);

}  // namespace wavegate
