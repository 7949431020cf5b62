#include "workers/runner/engine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "workers/protocol/channel.h"

namespace wavegate::runner {
namespace {

// How often a waiting runner looks at the engine's clock and at its stop token.
constexpr timeval kWatchInterval = {.tv_sec = 0, .tv_usec = 10'000};
// A minute of looks. They are counted, not timed, so that a suspended job can be resumed.
constexpr int kIdleLooks = 6'000;
constexpr timeval kSendTimeout = {.tv_sec = 60, .tv_usec = 0};

v1::Limits WithDefaults(v1::Limits limits, uint64_t input_bytes) {
  if (limits.engine_bytes() == 0) limits.set_engine_bytes(limits::kEngineBytes);
  if (limits.kernel_report_bytes() == 0) limits.set_kernel_report_bytes(limits::kKernelReportBytes);
  if (limits.kernel_seconds() == 0) limits.set_kernel_seconds(limits::kKernelSeconds);
  if (limits.open_seconds() == 0) limits.set_open_seconds(limits::OpenSeconds(input_bytes));
  return limits;
}

std::vector<const File*> FilesOf(const Input& input) {
  std::vector<const File*> files = {&input.file};
  for (const File& sibling : input.siblings) files.push_back(&sibling);
  return files;
}

std::string FirstLine(const Descriptor& file) {
  std::string text(300, '\0');
  text.resize(std::max<ssize_t>(0, pread(file.number(), text.data(), text.size(), 0)));
  return WithoutInvalidUtf8(text.substr(0, text.find('\n')));
}

absl::Status AsInternal(const absl::Status& status) { return absl::InternalError(status.message()); }

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(const std::filesystem::path& program, const Input& input,
                                                     const v1::CheckOptions& options, std::stop_token stop,
                                                     Role role) {
  auto engine = std::make_unique<Engine>();
  engine->stop_ = std::move(stop);
  if (absl::Status status = engine->Start(program, input); !status.ok()) return status;
  engine->limits_ = WithDefaults(options.limits(), engine->input_bytes_);
  if (absl::Status status = engine->Greet(input, options, role); !status.ok()) return status;

  v1::OpenFileReply reply;
  const TimeLimit limit = {engine->limits_.open_seconds(), "--max-open-seconds"};
  if (absl::Status status = engine->Receive(reply, limit); !status.ok()) return status;
  engine->opened_.report = std::move(*reply.mutable_file());
  engine->opened_.kernel_count = reply.kernel_count();
  return engine;
}

absl::Status Engine::Check(size_t index, int threads, v1::KernelReport& report) {
  v1::EngineRequest request;
  request.mutable_kernel()->set_index(index);
  request.mutable_kernel()->set_threads(threads);
  if (!protocol::Send(channel_.number(), request).ok()) return ExplainDeath();
  const TimeLimit limit = {limits_.kernel_seconds(), "--max-kernel-seconds"};
  // Each reply says more than the one before, and the last one received stands if the engine then fails.
  for (int replies = 0; replies < 3; ++replies) {
    v1::KernelReport reply;
    if (absl::Status status = Receive(reply, limit); !status.ok()) return status;
    if (reply.ByteSizeLong() != 0) report = std::move(reply);
  }
  return absl::OkStatus();
}

template <typename Reply>
absl::StatusOr<Reply> Engine::Ask(const v1::EngineRequest& request) {
  if (!protocol::Send(channel_.number(), request).ok()) return ExplainDeath();
  Reply reply;
  if (absl::Status status = Receive(reply, {limits_.kernel_seconds(), "--max-kernel-seconds"}); !status.ok())
    return status;
  return reply;
}

absl::StatusOr<v1::Listing> Engine::List(size_t index) {
  v1::EngineRequest request;
  request.set_listing(index);
  return Ask<v1::Listing>(request);
}

absl::StatusOr<v1::KernelIdentity> Engine::Identify(size_t index) {
  v1::EngineRequest request;
  request.set_identify(index);
  return Ask<v1::KernelIdentity>(request);
}

absl::StatusOr<v1::KnownKernel> Engine::Move(size_t index, v1::KnownKernel known) {
  v1::EngineRequest request;
  request.mutable_move()->set_index(index);
  *request.mutable_move()->mutable_known() = std::move(known);
  return Ask<v1::KnownKernel>(request);
}

absl::StatusOr<v1::RepairReply> Engine::Repair(const v1::RepairRequest& repair) {
  v1::EngineRequest request;
  *request.mutable_repair() = repair;
  return Ask<v1::RepairReply>(request);
}

absl::Status Engine::Start(const std::filesystem::path& program, const Input& input) {
  std::array<int, 2> ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  channel_ = Descriptor(ends[0]);
  const Descriptor engine_end(ends[1]);
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  error_output_ = Descriptor(memfd_create("engine-errors", MFD_CLOEXEC));
  if (!channel_.valid() || !null.valid() || !error_output_.valid() ||
      setsockopt(channel_.number(), SOL_SOCKET, SO_RCVTIMEO, &kWatchInterval, sizeof kWatchInterval) != 0 ||
      setsockopt(channel_.number(), SOL_SOCKET, SO_SNDTIMEO, &kSendTimeout, sizeof kSendTimeout) != 0) {
    return AsInternal(absl::ErrnoToStatus(errno, "cannot connect to an engine"));
  }

  std::vector<int> inherited = {null.number(), null.number(), error_output_.number(), engine_end.number()};
  std::vector<Descriptor> files;
  for (const File* file : FilesOf(input)) {
    const int number =
        files.emplace_back(open(file->path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).number();
    struct stat info{};
    if (number < 0 || fstat(number, &info) != 0) {
      return absl::InvalidArgumentError(absl::ErrnoToStatus(errno, "cannot read " + file->name).message());
    }
    if (!S_ISREG(info.st_mode)) return absl::InvalidArgumentError(file->name + " is not a regular file");
    input_bytes_ += info.st_size;
    inherited.push_back(number);
  }

  auto process = ChildProcess::Start(program, inherited);
  if (!process.ok()) return AsInternal(process.status());
  process_ = std::move(*process);
  return absl::OkStatus();
}

absl::Status Engine::Greet(const Input& input, const v1::CheckOptions& options, Role role) {
  v1::OpenFileRequest request;
  for (const File* file : FilesOf(input)) request.add_names(file->name);
  *request.mutable_options() = options;
  *request.mutable_options()->mutable_limits() = limits_;
  request.set_is_helper(role == Role::kHelper);
  DropInvalidUtf8(request);

  v1::EngineReady ready;
  absl::Status status = protocol::Send(channel_.number(), request).ok()
                            ? Receive(ready, {limits_.open_seconds(), "--max-open-seconds"})
                            : ExplainDeath();
  if (absl::IsAborted(status)) return absl::InternalError(absl::StrCat("at its start, ", status.message()));
  opened_.engine_version = ready.version();
  return status;
}

absl::Status Engine::Receive(google::protobuf::Message& message, TimeLimit limit) {
  const std::chrono::nanoseconds start = process_->ProcessorTime();
  std::chrono::nanoseconds last = start;
  int idle_looks = 0;
  const auto keep_waiting = [&] {
    if (stop_.stop_requested()) return absl::CancelledError("the check was cancelled");
    const std::chrono::nanoseconds now = process_->ProcessorTime();
    if (now - start > std::chrono::seconds(limit.seconds)) {
      return absl::DeadlineExceededError(absl::StrFormat(
          "it takes more than the limit of %d s of processor time (%s)", limit.seconds, limit.flag));
    }
    idle_looks = std::exchange(last, now) == now ? idle_looks + 1 : 0;
    return idle_looks < kIdleLooks ? absl::OkStatus() : absl::AbortedError("the engine stopped answering");
  };

  absl::Status status =
      protocol::Receive(channel_.number(), limits_.kernel_report_bytes(), keep_waiting, message);
  if (absl::IsUnavailable(status)) return ExplainDeath();
  if (absl::IsResourceExhausted(status)) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("its report is larger than the limit of %d bytes (--max-kernel-report-bytes)",
                        limits_.kernel_report_bytes()));
  }
  return status;
}

absl::Status Engine::ExplainDeath() {
  return WhyEngineDied(*process_, error_output_, limits_.engine_bytes());
}

absl::Status WhyEngineDied(ChildProcess& process, const Descriptor& error_output, uint64_t most_bytes) {
  const int status = process.End();
  const std::string last_words = FirstLine(error_output);
  // LLVM allocates with malloc, and has its own way to say that it failed.
  if ((WIFEXITED(status) && WEXITSTATUS(status) == protocol::kOutOfMemoryStatus) ||
      absl::StartsWith(last_words, "LLVM ERROR: out of memory")) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("it needs more memory than the limit of %d bytes (--max-engine-bytes)", most_bytes));
  }
  std::string message = WIFEXITED(status)
                            ? absl::StrCat("the engine exited with status ", WEXITSTATUS(status))
                        : WTERMSIG(status) == SIGKILL
                            ? "the engine was killed, perhaps because the machine ran out of memory"
                            : absl::StrCat("the engine crashed with SIG", sigabbrev_np(WTERMSIG(status)));
  if (!last_words.empty()) absl::StrAppend(&message, ": ", last_words);
  return absl::AbortedError(message);
}

}  // namespace wavegate::runner
