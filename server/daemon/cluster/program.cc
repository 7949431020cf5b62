#include "server/daemon/cluster/program.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/environment.h"

namespace wavegate::cluster {
namespace {

namespace fs = std::filesystem;

constexpr int kFolderDescriptor = 3;

bool HasPrograms(const fs::path& folder) {
  return access((folder / "initdb").c_str(), X_OK) == 0 && access((folder / "postgres").c_str(), X_OK) == 0;
}

// Between fork and exec, so it allocates nothing and takes no lock.
bool PrepareChild(const Surroundings& surroundings, pid_t parent) {
  sigset_t none;
  sigemptyset(&none);
  const int folder = fcntl(surroundings.folder.number(), F_DUPFD, kFolderDescriptor + 1);
  const int log = surroundings.log.number();
  if (dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 ||
      dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 || dup2(folder, kFolderDescriptor) < 0) {
    return false;
  }
  closefrom(kFolderDescriptor + 1);
  if (const std::optional<Account>& account = surroundings.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->group) != 0 || setuid(account->user) != 0) return false;
  }
  // In a session of its own, Ctrl-C does not stop the database ahead of the server. Changing the user
  // clears the death signal, so that comes after.
  return setsid() >= 0 && chdir("/") == 0 && signal(SIGINT, SIG_DFL) != SIG_ERR &&
         sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && prctl(PR_SET_PDEATHSIG, SIGINT) == 0 &&
         getppid() == parent;
}

// It prints such as "postgres (PostgreSQL) 15.4".
bool HasVersion(const fs::path& folder, const std::string& major) {
  const Surroundings surroundings = {Descriptor(open("/", O_RDONLY | O_CLOEXEC)),
                                     Descriptor(memfd_create("version", MFD_CLOEXEC))};
  const absl::StatusOr<pid_t> child = StartProgram({folder / "postgres", "--version"}, surroundings);
  if (!child.ok() || waitpid(*child, nullptr, 0) < 0) return false;
  std::string name, product;
  int version = 0;
  std::ifstream(surroundings.log.path()) >> name >> product >> version;
  return std::to_string(version) == major;
}

}  // namespace

absl::StatusOr<fs::path> FindPrograms(const std::string& major) {
  std::map<int, fs::path> versions;  // Debian keeps them side by side, and off the PATH.
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr/lib/postgresql", absent)) {
    const fs::path& folder = entry.path();
    const std::string name = folder.filename();
    int version = 0;
    if (absl::SimpleAtoi(name, &version) && (major.empty() || major == name) && HasPrograms(folder / "bin")) {
      versions[version] = folder / "bin";
    }
  }
  if (!versions.empty()) return versions.rbegin()->second;

  const std::string folders = absl::StrCat(WAVEGATE_POSTGRES_FOLDER ":", Environment("PATH"));
  for (const absl::string_view folder : absl::StrSplit(folders, ':', absl::SkipEmpty())) {
    fs::path programs = fs::absolute(std::string(folder));
    if (HasPrograms(programs) && (major.empty() || HasVersion(programs, major))) return programs;
  }
  if (major.empty())
    return absl::FailedPreconditionError("PostgreSQL is not installed: install it, or give --database URL");
  return absl::FailedPreconditionError(absl::StrCat(
      "the data was written by PostgreSQL ", major,
      ", which is not installed, and no other version can read it. Install it again (postgresql-", major,
      " on Debian), or put its programs on the PATH. To move to a newer one, then back up with pg_dump and "
      "restore into a new --data"));
}

absl::StatusOr<pid_t> StartProgram(std::vector<std::string> command, const Surroundings& surroundings) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  std::string path = "PATH=/usr/bin:/bin";
  const std::array<char*, 2> environment = {path.data(), nullptr};  // Without PGDATA, PGPORT and the like.
  const std::string failure = absl::StrCat("cannot run ", command[0], "\n");

  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return absl::ErrnoToStatus(errno, "cannot start " + command[0]);
  if (child > 0) return child;
  if (PrepareChild(surroundings, parent)) execve(arguments[0], arguments.data(), environment.data());
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, failure.data(), failure.size());
  _exit(EXIT_FAILURE);
}

}  // namespace wavegate::cluster
