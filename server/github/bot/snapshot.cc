#include "server/github/bot/snapshot.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/limits.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"
#include "common/formats/references.h"

namespace wavegate::github {
namespace {

// For the names that one file includes. The engine complains of those that are left out.
constexpr size_t kMostIncludeBytes = 32 << 10;
constexpr size_t kBytesPerName = 32;

}  // namespace

std::set<std::string> ChangedPaths(const Snapshot& before, const Snapshot& after) {
  std::vector<std::pair<std::string, std::string>> differing;
  std::ranges::set_symmetric_difference(before.files, after.files, std::back_inserter(differing));
  std::ranges::set_symmetric_difference(before.links, after.links, std::back_inserter(differing));
  std::set<std::string> paths;
  for (const auto& [path, id] : differing) paths.insert(path);
  return paths;
}

absl::Status FileWriter::Append(std::string_view bytes) {
  // Every binary format of a kernel has a zero byte near its start, where source has none.
  if (text_.empty() && bytes.find('\0') != std::string_view::npos) is_text_ = false;
  if (is_text_ && text_.size() < limits::kSourceBytes) text_ += bytes;
  return blob_.Append(bytes);
}

absl::StatusOr<bot::StoredFile> FileWriter::Finish() {
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Blob blob, blob_.Finish());
  bot::StoredFile file;
  file.set_sha256(blob.sha256());
  std::set<std::string> seen;
  size_t bytes = 0;
  for (const std::string& name : formats::IncludeNames(text_)) {
    if (WithoutInvalidUtf8(name) != name || !seen.insert(name).second) continue;
    bytes += name.size() + kBytesPerName;
    if (bytes > kMostIncludeBytes) break;
    file.add_includes(name);
  }
  file.set_stands_alone(absl::StrContains(text_, ".amdgcn_target") &&
                        absl::StrContains(text_, ".amdhsa_kernel"));
  return file;
}

absl::StatusOr<std::string> ReadWhole(store::Database& database, const std::string& sha256,
                                      uint64_t most_bytes) {
  std::string bytes;
  WAVEGATE_RETURN_IF_ERROR(store::ReadBlob(database, sha256, [&](const std::string& chunk) {
    if (bytes.append(chunk).size() <= most_bytes) return absl::OkStatus();
    return absl::OutOfRangeError(absl::StrCat("it has more than ", most_bytes, " bytes"));
  }));
  return bytes;
}

}  // namespace wavegate::github
