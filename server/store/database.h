// A pool of PostgreSQL connections, and the only code that sees libpqxx. Thread-safe.
//
//   absl::StatusOr<int64_t> count = database.Transact<int64_t>([&](Session& sql) {
//     return sql.Query("SELECT count(*) FROM jobs WHERE state = $1", {"QUEUED"})[0].Integer(0);
//   });
//
// A database that cannot be reached, or has stopped answering, gives Unavailable, and is used again as soon
// as it is back. So does a statement that takes more than five minutes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace wavegate::store {

// The value of a placeholder such as $1. Converts implicitly, so that a query reads as a list of values.
struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor)
  Parameter(std::nullopt_t /*null*/) {}
  Parameter(const char* value) : text(value) {}
  Parameter(std::string value) : text(std::move(value)) {}
  Parameter(int64_t value) : text(std::to_string(value)) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<std::string> text;
};

// Binary data for a placeholder written as decode($1, 'base64'), which every libpqxx passes intact.
Parameter Bytes(std::string_view bytes);

// For a placeholder written as $1::text[], or as an array of another type.
Parameter Array(const std::vector<std::string>& elements);

// Text from an uploaded file may hold a NUL, which PostgreSQL's cannot.
std::string WithoutNul(std::string text);

// InvalidArgument unless libpq can read `url`. Unlike libpq's own, the message quotes none of it.
absl::Status CheckUrl(const std::string& url);

// NULL reads as empty or 0. Decoding throws on corrupt data, so it belongs in the body of a transaction.
class Row {
 public:
  explicit Row(std::vector<std::string> columns) : columns_(std::move(columns)) {}

  size_t size() const { return columns_.size(); }
  const std::string& Text(size_t column) const { return columns_.at(column); }
  int64_t Integer(size_t column) const;
  bool Boolean(size_t column) const { return Text(column) == "t"; }
  // A column selected as encode(column, 'base64').
  std::string Bytes(size_t column) const;
  // The same, holding a serialised Protobuf message.
  template <typename Message>
  Message Parse(size_t column) const {
    Message message;
    if (!message.ParseFromString(Bytes(column))) throw std::runtime_error("a stored message is corrupt");
    return message;
  }

 private:
  std::vector<std::string> columns_;
};
using Rows = std::vector<Row>;

// A failed statement throws, which ends the transaction's body and becomes the status of Transact.
class Session {
 public:
  virtual ~Session() = default;
  virtual Rows Query(const std::string& sql, const std::vector<Parameter>& parameters) = 0;
  // Runs any number of statements that take no parameters.
  virtual void Execute(const std::string& sql) = 0;
};

// Runs a statement on many rows at a time. Its placeholders are `constants`, then an array for each column.
//
//   Batch batch(sql, "INSERT INTO t SELECT $1, * FROM unnest($2::integer[], $3::text[])", {job});
//   batch.Add({1, "one"});
//   batch.Flush();
class Batch {
 public:
  Batch(Session& sql, const char* statement, std::vector<Parameter> constants)
      : sql_(sql), statement_(statement), constants_(std::move(constants)) {}

  void Add(const std::vector<Parameter>& row);
  void Flush();

 private:
  Session& sql_;
  const char* statement_;
  const std::vector<Parameter> constants_;
  std::vector<std::vector<std::string>> columns_;
  size_t bytes_ = 0;
};

class Database {
 public:
  // `url` is a libpq URL or connection string. Connections are opened as they are needed.
  // `folder` is where it keeps its files, if that is known.
  explicit Database(const std::string& url, std::string folder = "");
  ~Database();

  const std::string& folder() const { return folder_; }

  // Whether it answers, within three seconds. It waits for no other call.
  absl::Status Ping();

  // Commits if `body` returns OK, and rolls back otherwise.
  absl::Status Transact(absl::FunctionRef<absl::Status(Session&)> body);

  template <typename Result>
  absl::StatusOr<Result> Transact(absl::FunctionRef<absl::StatusOr<Result>(Session&)> body) {
    absl::StatusOr<Result> result;
    absl::Status status = Transact([&](Session& sql) {
      result = body(sql);
      return result.status();
    });
    if (!status.ok()) return status;
    return result;
  }

  // Runs one statement as a transaction of its own.
  absl::StatusOr<Rows> Query(const std::string& sql, const std::vector<Parameter>& parameters);

  // Listens to `channel` on a connection of its own, until `keep_listening` returns false or the connection
  // fails. `notify` gets each payload, and an empty one at the start, since some may have been missed.
  absl::Status Listen(const std::string& channel, absl::FunctionRef<void(const std::string&)> notify,
                      absl::FunctionRef<bool()> keep_listening);

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
  const std::string folder_;
};

}  // namespace wavegate::store
