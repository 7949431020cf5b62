#include "workers/runner/device_engine.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/capture_format.h"
#include "common/base/gaps.h"
#include "common/base/limits.h"
#include "common/base/status_macros.h"
#include "wavegate/v1/run.pb.h"
#include "workers/protocol/channel.h"
#include "workers/protocol/hip_messages.h"
#include "workers/runner/engine.h"

namespace wavegate::runner {
namespace {

using finding::Cause;

constexpr int kWatchMilliseconds = 50;

bool SendArena(const Descriptor& connection, const Descriptor& arena) {
  protocol::hip::Greeting greeting;
  cmsghdr* header = CMSG_FIRSTHDR(&greeting.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = arena.number();
  std::memcpy(CMSG_DATA(header), &number, sizeof number);
  return sendmsg(connection.number(), &greeting.message, MSG_NOSIGNAL) == 1;
}

uint64_t EngineBytes(const v1::CheckOptions& options) {
  return options.limits().engine_bytes() != 0 ? options.limits().engine_bytes() : limits::kEngineBytes;
}

// The engine chooses it, so it must lead nowhere.
std::string FileNamePart(std::string text, size_t most) {
  text = text.substr(0, std::min(text.find('<'), most));
  std::ranges::replace_if(text, [](char letter) { return !absl::ascii_isalnum(letter); }, '_');
  return text;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceEngine>> DeviceEngine::Start(const Descriptor& connection,
                                                                  const ProgramSettings& settings) {
  auto self = std::make_unique<DeviceEngine>(settings);
  std::array<int, 2> ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  self->channel_ = Descriptor(ends[0]);
  const Descriptor engine_end(ends[1]);
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  const Descriptor arena(memfd_create("wavegate-device", MFD_CLOEXEC));
  self->error_output_ = Descriptor(memfd_create("engine-errors", MFD_CLOEXEC));
  ucred peer{};
  socklen_t peer_bytes = sizeof peer;
  if (!self->channel_.valid() || !null.valid() || !self->error_output_.valid() ||
      getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) != 0 ||
      ftruncate(arena.number(), protocol::hip::kArenaBytes) != 0 || !SendArena(connection, arena)) {
    return absl::ErrnoToStatus(errno, "cannot give the program a device");
  }
  self->program_id_ = peer.pid;

  const std::array inherited = {null.number(),       null.number(),       self->error_output_.number(),
                                engine_end.number(), connection.number(), arena.number()};
  WAVEGATE_ASSIGN_OR_RETURN(self->process_,
                            ChildProcess::Start(settings.engine, inherited, protocol::kDeviceArgument));
  v1::StartDevice start;
  *start.mutable_options() = settings.options;
  start.mutable_options()->mutable_limits()->set_engine_bytes(EngineBytes(settings.options));
  start.set_threads(settings.jobs);
  start.set_captures(!settings.capture_folder.empty());
  WAVEGATE_RETURN_IF_ERROR(protocol::Send(self->channel_.number(), start));
  self->listener_ = std::jthread([engine = self.get()] { engine->Listen(); });
  return self;
}

absl::Status DeviceEngine::Save(const std::string& name, const std::string& contents) const {
  const std::filesystem::path path = settings_.capture_folder / (name + std::string(kCaptureExtension));
  if (std::ofstream file(path, std::ios::binary); (file << contents).flush()) return absl::OkStatus();
  const int error = errno;
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
  return absl::ErrnoToStatus(error, "cannot write " + path.string());
}

void DeviceEngine::Listen() {
  while (true) {
    pollfd waiting{.fd = channel_.number(), .events = POLLIN};
    const bool has_gone = has_program_gone_;
    const bool has_news = poll(&waiting, 1, kWatchMilliseconds) > 0;
    v1::DeviceEvent event;
    const bool has_died =
        has_news &&
        !protocol::Receive(channel_.number(), std::numeric_limits<int>::max(), absl::OkStatus, event).ok();

    const std::scoped_lock lock(mutex_);
    processor_time_ = std::max(processor_time_, process_->ProcessorTime());
    const std::string when = running_kernel_.empty() ? "" : " during a launch of " + running_kernel_;
    if (has_died) {
      const absl::Status why = WhyEngineDied(*process_, error_output_, EngineBytes(settings_.options));
      AddGap(Cause::kReplayStopped, absl::StrCat("the device stopped", when, ": ", why.message()), run_);
    }
    const bool is_cut_short = !has_news && has_gone && !running_kernel_.empty();
    if (is_cut_short) AddGap(Cause::kReplayStopped, "the program ended" + when, run_);
    if (has_died || is_cut_short || event.done()) {
      running_kernel_.clear();
      process_->End();
      return;
    }

    if (event.has_engine_version()) engine_version_ = event.engine_version();
    if (event.has_target()) run_.add_targets(event.target());
    if (event.has_kernel())
      kernels_[event.kernel().number()] = {event.kernel().file(),
                                           std::move(*event.mutable_kernel()->mutable_report())};
    if (event.has_launch_starts()) {
      running_kernel_ = event.launch_starts().kernel();
      run_.set_launches(run_.launches() + 1);
      if (!event.launch_starts().is_checked()) run_.set_unchecked_launches(run_.unchecked_launches() + 1);
    }
    if (event.launch_ends()) running_kernel_.clear();
    if (event.has_gap() && std::ranges::count(run_.gaps(), event.gap().reason(), &v1::Gap::reason) == 0)
      *run_.add_gaps() = event.gap();
    if (event.has_note()) run_.add_notes(event.note());
    if (const v1::DeviceEvent::Capture& capture = event.capture(); event.has_capture()) {
      const absl::Status saved =
          Save(FileNamePart(capture.name(), 60) + "-" + FileNamePart(capture.key(), 12), capture.contents());
      if (!saved.ok()) AddGap(Cause::kNotChecked, std::string(saved.message()), run_);
    }
  }
}

void DeviceEngine::AddTo(ProgramProgress& progress) {
  const std::scoped_lock lock(mutex_);
  progress.launches += run_.launches();
  progress.kernels += kernels_.size();
  progress.processor_time += processor_time_;
  if (!running_kernel_.empty()) progress.running_kernel = running_kernel_;
}

void DeviceEngine::Finish(ProgramResult& result) {
  has_program_gone_ = true;
  listener_.join();
  if (result.engine_version.empty()) result.engine_version = engine_version_;
  v1::ProgramRun& run = result.run;
  run.set_launches(run.launches() + run_.launches());
  run.set_unchecked_launches(run.unchecked_launches() + run_.unchecked_launches());
  for (const std::string& target : run_.targets()) {
    if (std::ranges::count(run.targets(), target) == 0) run.add_targets(target);
  }
  for (const std::string& note : run_.notes()) {
    if (std::ranges::count(run.notes(), note) == 0) run.add_notes(note);
  }
  for (const v1::Gap& gap : run_.gaps()) {
    if (std::ranges::count(run.gaps(), gap.reason(), &v1::Gap::reason) == 0) *run.add_gaps() = gap;
  }
  for (auto& [number, kernel] : kernels_) {
    auto file = std::ranges::find(result.files, kernel.file, &v1::FileReport::name);
    if (file == result.files.end()) (file = result.files.emplace(file))->set_name(kernel.file);
    *file->add_kernels() = std::move(kernel.report);
  }
}

}  // namespace wavegate::runner
