#include "workers/runner/program_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "absl/strings/numbers.h"
#include "common/base/descriptor.h"

namespace wavegate::runner {
namespace {

std::set<pid_t> Children() {
  std::set<pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    pid_t id = 0;
    std::string line;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &id) ||
        !std::getline(std::ifstream(entry.path() / "stat"), line, '\0')) {
      continue;
    }
    // The state and the parent follow the name, which may hold anything.
    char state = 0;
    pid_t parent = 0;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (parent == getpid()) children.insert(id);
  }
  return children;
}

}  // namespace

absl::StatusOr<ProgramProcess> ProgramProcess::Start(std::span<const std::string> command,
                                                     const std::map<std::string, std::string>& variables,
                                                     const sigset_t& signal_mask) {
  const auto failure = [&](int error) {
    return absl::ErrnoToStatus(error, "cannot start " + command.front());
  };
  std::vector<char*> arguments;
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  // The child writes why it could not become the program. Otherwise the pipe just closes.
  std::array<int, 2> ends{};
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return failure(errno);
  const Descriptor reader(ends[0]);
  ProgramProcess process;
  process.earlier_children_ = Children();
  process.id_ = fork();
  if (const Descriptor writer(ends[1]); process.id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pthread_sigmask(SIG_SETMASK, &signal_mask, nullptr);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the child has one thread.
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    _exit(write(writer.number(), &error, sizeof error) < 0 ? 1 : 0);
  }
  if (process.id_ < 0) return failure(errno);
  int error = 0;
  if (read(reader.number(), &error, sizeof error) <= 0) return process;
  process.Collect(process.id_, 0);
  return failure(error);
}

bool ProgramProcess::Collect(pid_t child, int options) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, options)) == 0) return false;
  if (child == id_ && !wait_status_) wait_status_ = status;
  return true;
}

std::set<pid_t> ProgramProcess::Living(const std::set<pid_t>& others) {
  // The children of one that ends are handed over before it can be collected, so a second look finds them.
  while (true) {
    std::set<pid_t> children = Children();
    std::erase_if(children,
                  [&](pid_t child) { return others.contains(child) || earlier_children_.contains(child); });
    if (std::erase_if(children, [&](pid_t child) { return Collect(child, WNOHANG); }) == 0) return children;
  }
}

std::set<pid_t> ProgramProcess::EndAll(const std::set<pid_t>& others) {
  std::set<pid_t> killed;
  for (std::set<pid_t> living = Living(others); !living.empty(); living = Living(others)) {
    for (const pid_t child : living) kill(child, SIGKILL);
    for (const pid_t child : living) Collect(child, 0);
    killed.merge(living);
  }
  return killed;
}

void ProgramProcess::Signal(int signal) const {
  if (!wait_status_) kill(id_, signal);
}

}  // namespace wavegate::runner
