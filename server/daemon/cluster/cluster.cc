#include "server/daemon/cluster/cluster.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/log.h"
#include "common/base/sleep.h"
#include "common/base/status_macros.h"

namespace wavegate::cluster {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kWaitForPredecessor = 60s;
constexpr size_t kLogLinesInError = 4;
// The lines of postmaster.pid, from PostgreSQL's pidfile.h.
constexpr size_t kPidLine = 0;
constexpr size_t kStatusLine = 7;

std::vector<std::string> ReadLines(const fs::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Outside the folder, whose owner could otherwise point it at any file that root can write.
fs::path LogPath(const fs::path& folder) { return folder.string() + ".log"; }

std::string InChild(const char* name) { return absl::StrCat(kFolderInChild, "/", name); }

// Root acts as the folder's owner, and gives a folder of its own to an account that PostgreSQL accepts.
absl::StatusOr<std::optional<Account>> ChooseAccount(const Descriptor& folder) {
  if (geteuid() != 0) return std::nullopt;
  struct stat owner = {};
  if (fstat(folder.number(), &owner) == 0 && owner.st_uid != 0) return Account{owner.st_uid, owner.st_gid};
  const passwd* user = getpwnam("postgres");
  if (user == nullptr) {
    return absl::FailedPreconditionError(
        "PostgreSQL does not run as root, and there is no user named postgres: install the package "
        "postgresql, serve as another user, or give --database URL");
  }
  if (fchown(folder.number(), user->pw_uid, user->pw_gid) != 0) {
    return absl::ErrnoToStatus(errno, "cannot give the database's folder to the user postgres");
  }
  return Account{user->pw_uid, user->pw_gid};
}

bool IsReady(const fs::path& folder, pid_t postgres) {
  const std::vector<std::string> lines = ReadLines(folder / "data/postmaster.pid");
  return lines.size() > kStatusLine && lines[kPidLine] == std::to_string(postgres) &&
         lines[kStatusLine].starts_with("ready");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Start(const fs::path& folder) {
  std::unique_ptr<Cluster> cluster(new Cluster(folder));
  WAVEGATE_RETURN_IF_ERROR(cluster->Claim());
  if (access((folder / "data").c_str(), F_OK) != 0) WAVEGATE_RETURN_IF_ERROR(cluster->Create());

  std::promise<absl::Status> first_start;
  std::future<absl::Status> started = first_start.get_future();
  cluster->supervisor_ = std::jthread(
      [self = cluster.get(), first_start = std::move(first_start)](const std::stop_token& stop) mutable {
        bool was_ready = false;
        const auto on_ready = [&] {
          if (!std::exchange(was_ready, true)) first_start.set_value(absl::OkStatus());
        };
        do {
          const absl::Status ending = self->Run(stop, on_ready);
          if (!was_ready) return first_start.set_value(ending);
          if (!stop.stop_requested()) Log("restarting PostgreSQL", {{"error", ending}});
        } while (SleepUnlessStopped(1s, stop));
      });
  WAVEGATE_RETURN_IF_ERROR(started.get());
  return cluster;
}

std::string Cluster::url() const {
  return absl::StrCat("host=", surroundings_.folder.path(), " port=5432 user=wavegate dbname=postgres");
}

absl::Status Cluster::Claim() {
  const auto failure = [&] { return absl::ErrnoToStatus(errno, "cannot use " + folder_.string()); };
  if (mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST) return failure();
  surroundings_.folder = Descriptor(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!surroundings_.folder.valid()) return failure();

  // Every PostgreSQL process inherits this lock, so it is free only once those of a killed server have gone.
  const auto deadline = std::chrono::steady_clock::now() + kWaitForPredecessor;
  while (flock(surroundings_.folder.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return failure();
    if (std::chrono::steady_clock::now() > deadline) {
      return absl::FailedPreconditionError("an earlier server's PostgreSQL is still running in " +
                                           folder_.string());
    }
    std::this_thread::sleep_for(50ms);
  }
  WAVEGATE_ASSIGN_OR_RETURN(surroundings_.account, ChooseAccount(surroundings_.folder));
  surroundings_.log = Descriptor(
      open(LogPath(folder_).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  return surroundings_.log.valid() ? absl::OkStatus() : failure();
}

// Under another name until it is whole, so that an interrupted first start leaves nothing to trip on.
absl::Status Cluster::Create() {
  WAVEGATE_ASSIGN_OR_RETURN(const fs::path programs, FindPrograms(""));
  std::error_code error;
  fs::remove_all(folder_ / "new", error);
  WAVEGATE_ASSIGN_OR_RETURN(const pid_t initdb, StartProgram({programs / "initdb", "--pgdata", InChild("new"),
                                                              "--username=wavegate", "--auth=trust",
                                                              "--encoding=UTF8", "--locale=C"},
                                                             surroundings_));
  int status = 0;
  if (waitpid(initdb, &status, 0) < 0 || status != 0) return Failure("could not create its cluster");
  fs::rename(folder_ / "new", folder_ / "data", error);
  if (error || fsync(surroundings_.folder.number()) != 0) {
    return absl::ErrnoToStatus(error ? error.value() : errno, "cannot create " + (folder_ / "data").string());
  }
  return absl::OkStatus();
}

absl::Status Cluster::Run(const std::stop_token& stop, const std::function<void()>& on_ready) {
  const std::vector<std::string> version = ReadLines(folder_ / "data/PG_VERSION");
  WAVEGATE_ASSIGN_OR_RETURN(const fs::path programs, FindPrograms(version.empty() ? "" : version[0]));
  RemoveStaleLocks();
  WAVEGATE_ASSIGN_OR_RETURN(
      const pid_t postgres,
      StartProgram({programs / "postgres", "-D", InChild("data"), "-k", kFolderInChild, "--port=5432",
                    "--listen_addresses=", "--unix_socket_permissions=0700", "--log_checkpoints=off"},
                   surroundings_));
  for (bool ready = false; waitpid(postgres, nullptr, WNOHANG) == 0;) {
    if (!ready && IsReady(folder_, postgres)) {
      ready = true;
      on_ready();
    }
    if (SleepUnlessStopped(ready ? 250ms : 10ms, stop)) continue;
    kill(postgres, SIGINT);
    waitpid(postgres, nullptr, 0);
    return absl::OkStatus();
  }
  return Failure("stopped");
}

// PostgreSQL believes its lock files if any process has that id, which after a reboot or in a container is
// common. A real one works in its data folder.
void Cluster::RemoveStaleLocks() const {
  const std::vector<std::string> lines = ReadLines(folder_ / "data/postmaster.pid");
  std::error_code ignored;
  if (!lines.empty() && fs::equivalent("/proc/" + lines[kPidLine] + "/cwd", folder_ / "data", ignored))
    return;
  fs::remove(folder_ / "data/postmaster.pid", ignored);
  fs::remove(folder_ / ".s.PGSQL.5432.lock", ignored);
}

absl::Status Cluster::Failure(const char* what) const {
  const std::vector<std::string> log = ReadLines(LogPath(folder_));
  const std::string ending =
      absl::StrJoin(log.end() - std::min(log.size(), kLogLinesInError), log.end(), "\n");
  return absl::FailedPreconditionError(
      absl::StrCat("PostgreSQL ", what, "; ", LogPath(folder_).string(), " ends with:\n", ending));
}

}  // namespace wavegate::cluster
