// Where a server keeps its tokens and its private database, and tells local clients how to reach it.
// docs/operations.md lists the files.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/descriptor.h"

namespace wavegate::server {

inline constexpr char kAdminTokenFile[] = "token";
inline constexpr char kWorkerTokenFile[] = "worker-token";
inline constexpr char kHttpAddressFile[] = "http-address";
inline constexpr char kGrpcAddressFile[] = "grpc-address";
inline constexpr char kLocalAddressFile[] = "local-address";
inline constexpr char kPidFile[] = "pid";

// The file's one word, without the white space or byte order mark around it.
absl::StatusOr<std::string> ReadWord(const std::filesystem::path& path);

// What is given for the file of a secret may be the secret itself, so this names `option` and never the path.
absl::Status CheckSecretFile(const std::filesystem::path& path, const char* option);
// That, then ReadWord.
absl::StatusOr<std::string> ReadSecret(const std::filesystem::path& path, const char* option);

class DataDirectory {
 public:
  // `chosen` if it is not empty, else $WAVEGATE_DATA, else wavegate in the user's XDG state directory.
  static absl::StatusOr<DataDirectory> Locate(const std::string& chosen);

  const std::filesystem::path& path() const { return path_; }

  // Creates the directory and marks it as in use while the descriptor is open. Only servers that keep no
  // database in it can share it.
  absl::StatusOr<Descriptor> Lock(bool shared) const;
  bool InUse() const;

  // Replaces the file at a stroke. Only the owner can read it.
  absl::Status Write(const char* name, const std::string& word) const;
  void Remove(const char* name) const;
  // The path of a token's file, which is made if there is none.
  absl::StatusOr<std::filesystem::path> EnsureToken(const char* name) const;

 private:
  explicit DataDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  absl::Status Store(const char* name, const std::string& word, bool replace) const;

  std::filesystem::path path_;
};

}  // namespace wavegate::server
