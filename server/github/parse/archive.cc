#include "server/github/parse/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"
#include "server/github/parse/paths.h"

namespace wavegate::github {
namespace {

constexpr size_t kPieceBytes = 64 << 10;
constexpr size_t kLongestPath = 1024;
// Opens each record of the directory at a zip file's end.
constexpr std::string_view kDirectoryMark = "PK\1\2";

absl::Status Damaged(archive* zip) {
  const char* cause = archive_error_string(zip);
  return absl::InvalidArgumentError(
      absl::StrCat("it is not a sound zip file: ", cause == nullptr ? "it is cut short" : cause));
}

absl::Status TooMuch(uint64_t limit, const char* what) {
  return absl::InvalidArgumentError(absl::StrCat("it is past the limit of ", limit, " ", what));
}

// libarchive takes the whole directory into memory ahead of the first entry. Packed data has the mark once
// in 4 GiB, and a stored zip file within has one for each of its own entries.
bool HasTooManyRecords(std::string_view bytes, uint64_t most) {
  uint64_t records = 0;
  for (size_t at = bytes.find(kDirectoryMark); at != std::string_view::npos && records <= most;
       at = bytes.find(kDirectoryMark, at + 1)) {
    ++records;
  }
  return records > most;
}

absl::StatusOr<std::string> PathOf(archive_entry* entry) {
  const char* spelt = archive_entry_pathname(entry);
  const std::string name = spelt == nullptr ? "" : spelt;
  std::string path = name.size() > kLongestPath ? "" : Resolve("", name).value_or("");
  if (path.empty() || WithoutInvalidUtf8(path) != path)
    return absl::InvalidArgumentError("a name in it is too long, is not UTF-8 or leads out of it");
  if (archive_entry_filetype(entry) != AE_IFREG)
    return absl::InvalidArgumentError(path + " in it is no regular file");
  return path;
}

absl::Status CopyEntry(archive* zip, const ArchiveLimits& limits, uint64_t& unpacked, ArchiveSink& sink) {
  std::string piece(kPieceBytes, '\0');
  for (uint64_t size = 0;;) {
    const la_ssize_t count = archive_read_data(zip, piece.data(), piece.size());
    if (count < 0) return Damaged(zip);
    if (count == 0) return sink.Close();
    size += count;
    unpacked += count;
    if (size > limits.file_bytes) return TooMuch(limits.file_bytes, "bytes for one file");
    if (unpacked > limits.unpacked_bytes) return TooMuch(limits.unpacked_bytes, "unpacked bytes");
    WAVEGATE_RETURN_IF_ERROR(sink.Append(std::string_view(piece).substr(0, count)));
  }
}

}  // namespace

absl::Status ReadZip(std::string_view bytes, const ArchiveLimits& limits, ArchiveSink& sink) {
  if (HasTooManyRecords(bytes, limits.entries)) return TooMuch(limits.entries, "entries");
  // libarchive gives names in the thread's encoding.
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const absl::Cleanup restore = [previous = uselocale(kUtf8)] { uselocale(previous); };

  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_read_new(), archive_read_free);
  // Unlike the streaming reader, this one refuses an archive that is cut short.
  archive_read_support_format_zip_seekable(zip.get());
  if (archive_read_open_memory(zip.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
    return Damaged(zip.get());
  std::set<std::string> paths;
  uint64_t unpacked = 0;
  for (archive_entry* entry = nullptr;;) {
    const int outcome = archive_read_next_header(zip.get(), &entry);
    if (outcome == ARCHIVE_EOF) return absl::OkStatus();
    if (outcome != ARCHIVE_OK) return Damaged(zip.get());
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    WAVEGATE_ASSIGN_OR_RETURN(const std::string path, PathOf(entry));
    if (!paths.insert(path).second) return absl::InvalidArgumentError("it holds " + path + " twice");
    // Other methods may ask for gigabytes of dictionary.
    const std::string_view method = archive_format_name(zip.get());
    if (!method.ends_with("(deflation)") && !method.ends_with("(uncompressed)"))
      return absl::InvalidArgumentError(path + " in it is neither stored nor deflated");
    WAVEGATE_RETURN_IF_ERROR(sink.Open(path));
    WAVEGATE_RETURN_IF_ERROR(CopyEntry(zip.get(), limits, unpacked, sink));
  }
}

}  // namespace wavegate::github
