// Files, addressed by SHA-256 and kept in chunks so that none is ever whole in memory.
//
//   BlobWriter writer(database);
//   for (std::string_view piece : pieces) WAVEGATE_RETURN_IF_ERROR(writer.Append(piece));
//   absl::StatusOr<v1::Blob> blob = writer.Finish();
//
// No connection is held between chunks, so a slow client keeps nobody from the database.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/crypto.h"
#include "server/store/scope.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::store {

class BlobWriter {
 public:
  explicit BlobWriter(Database& database) : database_(database) {}
  BlobWriter(const BlobWriter&) = delete;
  BlobWriter& operator=(const BlobWriter&) = delete;
  // Discards an upload that was not finished, or whose bytes were stored already.
  ~BlobWriter();

  uint64_t size() const { return size_; }
  // OutOfRange if the disk of a private cluster lacks room for that many more bytes. Append checks too.
  absl::Status CheckRoom(uint64_t bytes) const;
  absl::Status Append(std::string_view bytes);
  absl::StatusOr<v1::Blob> Finish();

 private:
  absl::Status WriteChunk();

  Database& database_;
  Sha256 hash_;
  std::string chunk_;
  uint64_t size_ = 0;
  int64_t chunks_written_ = 0;
  std::optional<int64_t> row_;
  bool has_filled_disk_ = false;
};

// Lets the caller name the blob in a job.
absl::Status NoteUpload(Database& database, const Caller& caller, const std::string& sha256);
// NotFound, as if it were not stored, unless the caller may do that.
absl::Status CheckBlobInScope(Database& database, const Caller& caller, const std::string& sha256);

// These give NotFound for a blob that is not stored.
absl::StatusOr<v1::Blob> GetBlob(Database& database, const std::string& sha256);
absl::Status ReadBlob(Database& database, const std::string& sha256,
                      absl::FunctionRef<absl::Status(std::string chunk)> consume);

}  // namespace wavegate::store
