// Clang's offload bundles, plain and compressed, and the host files that embed them. Internal to object/.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/elf_loader.h"
#include "analyzers/input/object/options.h"
#include "llvm/Support/Compression.h"

namespace wavegate::object {

struct BundleEntry {
  std::string id;  // Such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
  SharedBytes bytes;
};

bool IsBundle(std::string_view bytes);

// Splits a run of bundles, one for each translation unit, without unpacking any.
absl::StatusOr<std::vector<std::string_view>> SplitBundles(std::string_view bytes);

// The run of bundles in a host library, executable or object. NotFound if it has no GPU code.
absl::StatusOr<std::string_view> FindFatBinary(std::string_view host_elf);

absl::StatusOr<SharedBytes> Decompress(llvm::compression::Format format, std::string_view packed,
                                       uint64_t size, const Limit& limit);

// The entries for devices, unpacked if need be.
absl::StatusOr<std::vector<BundleEntry>> ReadBundle(std::string_view bundle, const Limit& unpacked_bytes);

}  // namespace wavegate::object
