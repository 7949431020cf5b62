// Runs PostgreSQL's programs on a cluster's folder.
//
// They refuse to run as root, and the user that they run as instead may be unable to reach the folder, as
// under /root. Nor may a socket's path pass 107 bytes. So they inherit the folder as a descriptor and know it
// only as kFolderInChild.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/descriptor.h"

namespace wavegate::cluster {

inline constexpr char kFolderInChild[] = "/proc/self/fd/3";

struct Account {
  uid_t user;
  gid_t group;
};

// The folder that has initdb and postgres: those of version `major`, or of the newest if that is empty.
absl::StatusOr<std::filesystem::path> FindPrograms(const std::string& major);

struct Surroundings {
  Descriptor folder;
  Descriptor log;
  // Empty keeps this process's own.
  std::optional<Account> account;
};

// The child gets SIGINT, PostgreSQL's fast shutdown, when the calling thread ends for any reason.
absl::StatusOr<pid_t> StartProgram(std::vector<std::string> command, const Surroundings& surroundings);

}  // namespace wavegate::cluster
