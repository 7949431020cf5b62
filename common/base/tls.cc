#include "common/base/tls.h"

#include <fstream>
#include <sstream>

#include "absl/strings/match.h"

namespace wavegate {

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  if (absl::StrContains(text.str(), "-----BEGIN ")) return text.str();
  return absl::InvalidArgumentError(path + " is not a PEM file");
}

}  // namespace wavegate
