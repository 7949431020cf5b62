#include "analyzers/verify/library_description.h"

#include <zlib.h>

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "analyzers/input/object/options.h"
#include "analyzers/launch/tensile/library_file.h"
#include "common/base/text.h"

namespace wavegate::verify {
namespace {

bool IsDeflated(const object::InputFile& file) { return absl::EndsWithIgnoreCase(file.name, ".dat.zlib"); }
bool IsDescription(const object::InputFile& file) {
  return IsDeflated(file) || absl::EndsWithIgnoreCase(file.name, ".dat");
}

// The stream does not say how long it unpacks to.
absl::StatusOr<std::string> Inflate(std::string_view packed, const object::Limit& limit) {
  for (uint64_t room = 32 * packed.size();; room *= 4) {
    std::string plain(std::min(room, limit.most), '\0');
    uLongf size = plain.size();
    const int result = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    plain.resize(size);
    if (result == Z_OK) return plain;
    if (result != Z_BUF_ERROR || packed.empty()) return absl::InvalidArgumentError("it is not zlib data");
    if (room >= limit.most) return limit.Check(limit.most + 1, "or more unpacked bytes");
  }
}

absl::StatusOr<std::vector<tensile::Solution>> Read(const object::InputFile& file,
                                                    const v1::CheckOptions& options) {
  const v1::Limits& limits = options.limits();
  const std::vector<std::string> assumed(options.assume().begin(), options.assume().end());
  if (file.bytes.starts_with(kLfsPointerStart))
    return absl::InvalidArgumentError(file.name + ": " + kLfsPointerRefusal);
  object::Limit limit = object::OpenOptions().unpacked_bytes;
  if (limits.unpacked_bytes() != 0) limit.most = limits.unpacked_bytes();
  const absl::StatusOr<std::string> inflated = IsDeflated(file) ? Inflate(file.bytes, limit) : std::string();
  auto solutions = inflated.ok() ? tensile::ReadSolutions(IsDeflated(file) ? *inflated : file.bytes, assumed)
                                 : inflated.status();
  if (!absl::IsInvalidArgument(solutions.status())) return solutions;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is not a Tensile library: %s; replace it, or move it away", file.name,
                      solutions.status().message()));
}

}  // namespace

absl::StatusOr<std::vector<tensile::Solution>> SelectSolutions(std::span<const object::InputFile> siblings,
                                                               const v1::CheckOptions& options) {
  const std::set<uint32_t> wanted(options.solutions().begin(), options.solutions().end());
  const auto file = std::ranges::find_if(siblings, IsDescription);
  if (file == siblings.end()) {
    if (wanted.empty()) return std::vector<tensile::Solution>();
    return absl::NotFoundError("--solution needs the .dat file of the same name beside the code object");
  }
  absl::StatusOr<std::vector<tensile::Solution>> solutions = Read(*file, options);
  if (!solutions.ok() || wanted.empty()) return solutions;

  std::set<uint32_t> listed;
  for (const tensile::Solution& solution : *solutions) listed.insert(solution.index.value_or(0));
  std::erase_if(*solutions,
                [&](const tensile::Solution& one) { return !wanted.contains(one.index.value_or(0)); });
  if (!solutions->empty()) return solutions;
  return absl::NotFoundError(absl::StrFormat(
      "solution %d is not in its .dat file, which lists %s", *wanted.begin(),
      listed.empty() ? "none" : absl::StrFormat("%d to %d", *listed.begin(), *listed.rbegin())));
}

absl::Status CheckDescribes(std::span<const object::InputFile> siblings,
                            std::span<const tensile::Solution> solutions,
                            std::span<const object::CodeObject> code_objects) {
  std::set<std::string_view> listed;
  for (const tensile::Solution& solution : solutions) listed.insert(solution.kernel);
  const auto is_listed = [&](const object::Kernel& kernel) { return listed.contains(kernel.name); };
  const auto has_listed = [&](const object::CodeObject& code) {
    return std::ranges::any_of(code.kernels, is_listed);
  };
  if (listed.empty() || std::ranges::any_of(code_objects, has_listed)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s describes another code object: it lists none of this file's kernels; replace it, or move it away",
      std::ranges::find_if(siblings, IsDescription)->name));
}

}  // namespace wavegate::verify
