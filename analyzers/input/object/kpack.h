// ROCm's .kpack archives, and the host libraries whose GPU code has been moved into them. Internal to
// object/.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/bundle.h"

namespace wavegate::object {

struct KpackMember {
  // The host binary that it came from, such as "lib/librocrand.so.1".
  std::string binary;
  std::string target;
  std::string_view stored;
  // Empty unless `stored` is a zstd frame.
  std::optional<uint64_t> unpacked_size;
};

// What a split library holds in place of its code.
struct KpackReference {
  std::string binary;
  std::vector<std::string> search_paths;
};

bool IsKpack(std::string_view bytes);

// Each stored code object once, in the order in which they are stored.
absl::StatusOr<std::vector<KpackMember>> ListKpack(std::string_view archive);

absl::StatusOr<std::vector<BundleEntry>> ReadKpackMember(const KpackMember& member,
                                                         const Limit& unpacked_bytes);

// Empty if the library is not a split one.
absl::StatusOr<std::optional<KpackReference>> FindKpackReference(std::string_view host_elf);

}  // namespace wavegate::object
