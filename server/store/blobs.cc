#include "server/store/blobs.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace wavegate::store {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
// PostgreSQL stops altogether if it cannot write its log, so uploads leave it this much.
constexpr uint64_t kReservedBytes = 128 << 20;
// Every byte goes to that log too, which is reused once it has reached max_wal_size.
constexpr uint64_t kMostLogBytes = 1 << 30;

absl::Status NoSuchBlob(const std::string& sha256) {
  return absl::NotFoundError(absl::StrCat("no blob has the SHA-256 '", sha256, "'"));
}

}  // namespace

BlobWriter::~BlobWriter() {
  // If this fails, retention does it later.
  if (row_) database_.Query("DELETE FROM blobs WHERE id = $1 AND sha256 IS NULL", {*row_}).IgnoreError();
  // Only this gives the room back to the disk.
  if (row_ && has_filled_disk_) database_.Query("VACUUM blob_chunks", {}).IgnoreError();
}

absl::Status BlobWriter::CheckRoom(uint64_t bytes) const {
  if (database_.folder().empty()) return absl::OkStatus();
  std::error_code unknown;  // The sizes are then the largest there are.
  const uint64_t free = std::filesystem::space(database_.folder(), unknown).available;
  if (bytes + std::min(bytes, kMostLogBytes) + kReservedBytes <= free) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat("the server's disk lacks room for the file: it has ", free >> 20,
                                            " MiB free, and needs twice the file's size and ",
                                            kReservedBytes >> 20, " MiB more"));
}

absl::Status BlobWriter::Append(std::string_view bytes) {
  hash_.Update(bytes);
  size_ += bytes.size();
  while (!bytes.empty()) {
    if (chunk_.size() == kChunkBytes) WAVEGATE_RETURN_IF_ERROR(WriteChunk());
    const std::string_view part = bytes.substr(0, kChunkBytes - chunk_.size());
    chunk_ += part;
    bytes.remove_prefix(part.size());
  }
  return absl::OkStatus();
}

absl::Status BlobWriter::WriteChunk() {
  if (absl::Status room = CheckRoom(chunk_.size()); !room.ok()) {
    has_filled_disk_ = true;
    return room;
  }
  return database_.Transact([&](Session& sql) {
    // The commit in Finish waits for the disk, and with it for everything written earlier.
    sql.Execute("SET LOCAL synchronous_commit = off");
    if (!row_) row_ = sql.Query("INSERT INTO blobs DEFAULT VALUES RETURNING id", {})[0].Integer(0);
    sql.Query("INSERT INTO blob_chunks VALUES ($1, $2, decode($3, 'base64'))",
              {*row_, chunks_written_++, Bytes(chunk_)});
    chunk_.clear();
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::Blob> BlobWriter::Finish() {
  const std::string sha256 = hash_.Finish();
  if (absl::StatusOr<v1::Blob> stored = GetBlob(database_, sha256); !absl::IsNotFound(stored.status())) {
    return stored;
  }
  WAVEGATE_RETURN_IF_ERROR(WriteChunk());
  WAVEGATE_RETURN_IF_ERROR(database_.Transact([&](Session& sql) {
    if (sql.Query("SELECT count(*) FROM blob_chunks WHERE blob = $1", {*row_})[0].Integer(0) !=
        chunks_written_) {
      return absl::UnavailableError("PostgreSQL restarted and lost part of an upload");
    }
    // Of two uploads of the same bytes, the second finds the first here.
    sql.Query("SELECT pg_advisory_xact_lock(hashtext($1))", {sha256});
    sql.Query(R"sql(
        UPDATE blobs SET sha256 = $2, size_bytes = $3
        WHERE id = $1 AND NOT EXISTS (SELECT FROM blobs WHERE sha256 = $2))sql",
              {*row_, sha256, size_});
    return absl::OkStatus();
  }));
  return GetBlob(database_, sha256);
}

absl::Status NoteUpload(Database& database, const Caller& caller, const std::string& sha256) {
  return database
      .Query(R"sql(
      INSERT INTO uploads SELECT blobs.id, name FROM blobs, tokens WHERE blobs.sha256 = $1 AND name = $2
      ON CONFLICT DO NOTHING)sql",
             {sha256, caller.name})
      .status();
}

absl::Status CheckBlobInScope(Database& database, const Caller& caller, const std::string& sha256) {
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows, database.Query("SELECT FROM blobs WHERE sha256 = $1 AND " + BlobInScope("$2", "$3"),
                                      {sha256, ScopeOf(caller), caller.name}));
  return rows.empty() ? NoSuchBlob(sha256) : absl::OkStatus();
}

absl::StatusOr<v1::Blob> GetBlob(Database& database, const std::string& sha256) {
  // A client that is told of a blob is about to name it in a job, so retention must leave it for now.
  constexpr char kGet[] = R"sql(
      WITH touched AS (UPDATE blobs SET use_time = now() WHERE sha256 = $1 AND use_time < now() - interval '1 hour')
      SELECT size_bytes FROM blobs WHERE sha256 = $1)sql";
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, database.Query(kGet, {sha256}));
  if (rows.empty()) return NoSuchBlob(sha256);
  v1::Blob blob;
  blob.set_sha256(sha256);
  blob.set_size_bytes(rows[0].Integer(0));
  return blob;
}

absl::Status ReadBlob(Database& database, const std::string& sha256,
                      absl::FunctionRef<absl::Status(std::string chunk)> consume) {
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Blob blob, GetBlob(database, sha256));
  uint64_t bytes_read = 0;
  for (int64_t position = 0; bytes_read < blob.size_bytes(); ++position) {
    std::string chunk;
    WAVEGATE_RETURN_IF_ERROR(database.Transact([&](Session& sql) {
      const Rows rows = sql.Query(R"sql(
          SELECT encode(data, 'base64') FROM blob_chunks JOIN blobs ON id = blob
          WHERE sha256 = $1 AND position = $2)sql",
                                  {sha256, position});
      if (rows.empty()) return absl::DataLossError(absl::StrCat("blob ", sha256, " lacks a chunk"));
      chunk = rows[0].Bytes(0);
      return absl::OkStatus();
    }));
    bytes_read += chunk.size();
    WAVEGATE_RETURN_IF_ERROR(consume(std::move(chunk)));
  }
  return absl::OkStatus();
}

}  // namespace wavegate::store
