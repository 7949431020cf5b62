// Writes a ZIP archive as a stream, with a SHA256SUMS of its files at the end.
//
//   Bundle bundle([&](std::string_view bytes) { return download.Send(bytes); });
//   WAVEGATE_RETURN_IF_ERROR(bundle.Start("log.txt", log.size()));
//   WAVEGATE_RETURN_IF_ERROR(bundle.Append(log));
//   return bundle.Finish();
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "common/base/crypto.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's own name.

namespace wavegate::service {

class Bundle {
 public:
  explicit Bundle(std::function<absl::Status(std::string_view)> send);
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;
  // Sends nothing more, so an unfinished archive cannot pass for a whole one.
  ~Bundle();

  // `name` may be a user's: what could leave the archive's folder or replace another file is changed.
  absl::Status Start(const std::string& name, uint64_t size);
  absl::Status Append(std::string_view bytes);
  absl::Status Finish();

 private:
  void EndFile();
  absl::Status Check(bool succeeded);

  std::function<absl::Status(std::string_view)> send_;
  absl::Status status_;
  std::set<std::string> names_;
  std::string name_;
  Sha256 hash_;
  std::string sums_;
  archive* archive_;
};

}  // namespace wavegate::service
