#include "workers/runner/program_run.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/environment.h"
#include "common/base/gaps.h"
#include "common/base/status_macros.h"
#include "workers/protocol/hip_messages.h"
#include "workers/runner/device_engine.h"
#include "workers/runner/program_process.h"

namespace wavegate::runner {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using finding::Cause;

constexpr int kWatchMilliseconds = 200;
// For a program that was asked to stop, and for what a program leaves behind that launches nothing.
constexpr std::chrono::seconds kGrace{2};

std::string Ahead(const fs::path& first, const char* variable) {
  const std::string rest = Environment(variable);
  return rest.empty() ? first.string() : first.string() + ":" + rest;
}

// One file serves under every name. A program with an RPATH finds only the preloaded one, dlopen only the one
// on the path, and Triton only the one that its own variable names.
absl::StatusOr<std::map<std::string, std::string>> OfferStandIn(const ProgramSettings& settings) {
  const fs::path stand_in = settings.engine.parent_path().parent_path() / "lib/wavegate/libamdhip64.so.6";
  const fs::path& folder = settings.scratch_folder;
  std::error_code error;
  if (!fs::exists(stand_in, error))
    return absl::NotFoundError(stand_in.string() + " is missing; install wavegate again");
  if (folder.string().find_first_of(": ;$") != std::string::npos)
    return absl::InvalidArgumentError("the loader cannot search " + folder.string() +
                                      "; set TMPDIR to a plain path");
  for (const char* name : {"libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7",
                           "librocm_smi64.so.1", "librocm_smi64.so.5", "librocm_smi64.so.7"}) {
    fs::create_symlink(stand_in, folder / name, error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot write in " + folder.string());
  }
  return std::map<std::string, std::string>{{"LD_LIBRARY_PATH", Ahead(folder, "LD_LIBRARY_PATH")},
                                            {"LD_PRELOAD", Ahead(folder / "libamdhip64.so.6", "LD_PRELOAD")},
                                            {"TRITON_LIBHIP_PATH", folder / "libamdhip64.so"},
                                            {protocol::hip::kSocketVariable, folder / "socket"}};
}

absl::StatusOr<Descriptor> Listen(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.copy(address.sun_path, sizeof address.sun_path - 1) < path.size())
    return absl::InvalidArgumentError(path + " is too long for a socket; set TMPDIR to a shorter path");
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(listener.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.number(), SOMAXCONN) != 0) {
    return absl::ErrnoToStatus(errno, "cannot listen at " + path);
  }
  return listener;
}

class Supervisor {
 public:
  Supervisor(const ProgramSettings& settings, ProgramProcess program, Descriptor listener, Descriptor signals)
      : settings_(settings),
        program_(std::move(program)),
        listener_(std::move(listener)),
        signals_(std::move(signals)) {}

  ProgramResult Run() && {
    while (Watch()) continue;
    const std::set<pid_t> killed = program_.EndAll(engine_ids_);
    for (const auto& device : devices_) {
      if (killed.contains(device->program_id()) && !stop_by_)
        AddGap(Cause::kNotChecked, "a process that the program left behind had a device, and was ended",
               result_.run);
      device->Finish(result_);
    }
    const int status = program_.wait_status().value_or(0);
    constexpr int kSignalled = 128;
    result_.run.set_exit_status(WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status));
    if (WIFSIGNALED(status) && !stop_by_)
      result_.run.add_notes(
          absl::StrCat("the program died of signal ", WTERMSIG(status), ", ", sigdescr_np(WTERMSIG(status))));
    return std::move(result_);
  }

 private:
  // Returns whether to go on.
  bool Watch() {
    std::array<pollfd, 2> sources = {{{listener_.number(), POLLIN}, {signals_.number(), POLLIN}}};
    poll(sources.data(), sources.size(), kWatchMilliseconds);
    if (sources[0].revents != 0) Accept();
    const bool has_signal = sources[1].revents != 0;
    if (has_signal) TakeSignal();

    ProgramProgress progress;
    for (const auto& device : devices_) device->AddTo(progress);
    if (settings_.on_progress) settings_.on_progress(progress);
    if (progress.processor_time > std::chrono::seconds(settings_.budget_seconds)) {
      Stop(SIGTERM,
           absl::StrCat("the program was ended when its launches had taken ", settings_.budget_seconds,
                        " s; raise --budget, or check fewer kernels with --kernel"));
    }
    const Clock::time_point now = Clock::now();
    if (!program_.wait_status() || !progress.running_kernel.empty() || progress.launches != launches_)
      last_work_ = now;
    launches_ = progress.launches;
    if ((has_signal || program_.wait_status()) && program_.Living(engine_ids_).empty()) return false;
    return now < (stop_by_ ? *stop_by_ : last_work_ + kGrace);
  }

  void Accept() {
    const Descriptor connection(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    auto device = DeviceEngine::Start(connection, settings_);
    if (!device.ok()) return Stop(SIGTERM, std::string(device.status().message()));
    engine_ids_.insert((*device)->engine_id());
    devices_.push_back(*std::move(device));
  }

  void TakeSignal() {
    signalfd_siginfo signal{};
    if (read(signals_.number(), &signal, sizeof signal) < 0 || signal.ssi_signo == SIGCHLD) return;
    // A terminal has sent it to the program too.
    Stop(signal.ssi_code == SI_KERNEL ? 0 : static_cast<int>(signal.ssi_signo), "the run was interrupted");
  }

  void Stop(int signal, const std::string& reason) {
    if (stop_by_) return;
    stop_by_ = Clock::now() + kGrace;
    program_.Signal(signal);
    AddGap(Cause::kNotChecked, reason, result_.run);
  }

  const ProgramSettings& settings_;
  ProgramProcess program_;
  Descriptor listener_;
  Descriptor signals_;
  std::vector<std::unique_ptr<DeviceEngine>> devices_;
  std::set<pid_t> engine_ids_;
  uint64_t launches_ = 0;
  Clock::time_point last_work_ = Clock::now();
  std::optional<Clock::time_point> stop_by_;
  ProgramResult result_;
};

}  // namespace

absl::StatusOr<ProgramResult> RunProgram(const ProgramSettings& settings) {
  WAVEGATE_ASSIGN_OR_RETURN(const auto variables, OfferStandIn(settings));
  WAVEGATE_ASSIGN_OR_RETURN(Descriptor listener, Listen(variables.at(protocol::hip::kSocketVariable)));
  sigset_t taken;
  sigset_t before;
  sigemptyset(&taken);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGCHLD || action.sa_handler != SIG_IGN) sigaddset(&taken, signal);
  }
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &taken, &before);
  Descriptor signals(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals.valid()) return absl::ErrnoToStatus(errno, "cannot watch for signals");
  WAVEGATE_ASSIGN_OR_RETURN(ProgramProcess program,
                            ProgramProcess::Start(settings.command, variables, before));
  return Supervisor(settings, std::move(program), std::move(listener), std::move(signals)).Run();
}

}  // namespace wavegate::runner
