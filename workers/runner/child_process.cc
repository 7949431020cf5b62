#include "workers/runner/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "common/base/descriptor.h"

namespace wavegate::runner {

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(const std::filesystem::path& program,
                                                                  std::span<const int> descriptors,
                                                                  std::string argument) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  const auto failure = [&](int error) {
    return absl::ErrnoToStatus(error, "cannot start " + program.string());
  };

  // Copies above the child's numbers, so that putting one in place overwrites no other.
  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> copies;
  for (int i = 0; i < count; ++i) {
    copies.emplace_back(fcntl(descriptors[i], F_DUPFD_CLOEXEC, count));
    if (!copies.back().valid()) return failure(errno);
    if (int error = posix_spawn_file_actions_adddup2(&actions, copies.back().number(), i))
      return failure(error);
  }
  if (int error = posix_spawn_file_actions_addclosefrom_np(&actions, count)) return failure(error);

  // These reach a whole process group, and it is for the parent to decide whether work in hand is finished.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  sigaddset(&blocked, SIGTERM);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::string path = program.string();
  std::array<char*, 3> arguments = {path.data(), argument.empty() ? nullptr : argument.data(), nullptr};
  // Huge pages spare a replay most of its page faults. The analyses free small blocks by the thousand, and a
  // longer cache of those spares the allocator from merging them.
  std::string tunables = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1024";
  // --jobs decides how many cores are used, also where OpenBLAS was built with threads.
  std::string blas = "OPENBLAS_NUM_THREADS=1";
  std::array<char*, 3> environment = {tunables.data(), blas.data(), nullptr};
  pid_t id = 0;
  if (int error =
          posix_spawn(&id, path.c_str(), &actions, &attributes, arguments.data(), environment.data())) {
    return failure(error);
  }
  return std::make_unique<ChildProcess>(id);
}

std::chrono::nanoseconds ChildProcess::ProcessorTime() const {
  clockid_t clock{};
  timespec time{};
  if (ended_ || clock_getcpuclockid(id_, &clock) != 0 || clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

int ChildProcess::End() {
  if (!ended_) {
    ended_ = true;
    kill(id_, SIGKILL);
    while (waitpid(id_, &wait_status_, 0) < 0 && errno == EINTR) {
    }
  }
  return wait_status_;
}

}  // namespace wavegate::runner
