// What comes from a running program: the messages of its HIP runtime, and the captures of its launches.
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "analyzers/input/object/capture_file.h"
#include "analyzers/verify/verifier.h"
#include "common/base/descriptor.h"
#include "targets.h"
#include "wavegate/v1/capture.pb.h"
#include "workers/device/session.h"
#include "workers/protocol/channel.h"

namespace wavegate::fuzz {
namespace {

namespace hip = protocol::hip;

// A launch of more workgroups is sound, and only slow.
constexpr uint32_t kMostWorkgroupsOnAxis = 3;

const std::string& Code() {
  static const std::string kCode =
      (std::ostringstream() << std::ifstream(PROGRAM_KERNEL, std::ios::binary).rdbuf()).str();
  return kCode;
}

v1::CheckOptions SmallLimits() {
  v1::CheckOptions options;
  options.mutable_limits()->set_unpacked_bytes(1 << 20);
  options.mutable_limits()->set_buffer_bytes(1 << 20);
  options.mutable_limits()->set_workgroup_steps(1000);
  return options;
}

// A whole file, or else the launch alone, since mutation gets nowhere through zstd.
void Captures(std::string_view bytes) {
  std::string file(bytes);
  if (!object::IsCapture(bytes)) {
    static const std::string kPackedCode = object::PackCapturePart(Code());
    v1::CapturedLaunch launch;
    if (!launch.ParseFromString(file)) return;
    for (uint32_t& size : *launch.mutable_grid()) size = std::min(size, kMostWorkgroupsOnAxis);
    file = object::CaptureFile(kPackedCode, object::PackCapturePart(launch.SerializeAsString()));
  }
  const auto verifier = verify::Verifier::Open({"input.wgcap", file}, {}, SmallLimits());
  if (!verifier.ok()) return;
  for (size_t i = 0; i < (*verifier)->kernel_count(); ++i)
    (*verifier)->Verify(i, 1, [](const v1::KernelReport&) {});
}

constexpr uint64_t kArenaBytes = 1 << 18;

struct Message {
  hip::Request request;
  std::string text;
};

// A sound program, which sends every kind of request. Its code is at the start of the arena.
std::vector<Message> SoundMessages() {
  constexpr uint64_t kModule = uint64_t{1} << 32;
  constexpr uint64_t kValues = 2 * kModule;
  constexpr uint64_t kOthers = 3 * kModule;
  constexpr hip::Timeline kNull{0, hip::Timeline::kNullStream, 0};
  constexpr hip::Timeline kOwn{1, hip::Timeline::kFreeStream, 1};
  constexpr std::array<uint64_t, 3> kArguments = {kValues, kOthers, 1};
  const std::string arguments(reinterpret_cast<const char*>(kArguments.data()), sizeof kArguments);
  const hip::Span code{0, Code().size()};
  return {{hip::Offer{code}},
          {hip::Describe{}},
          {hip::LoadModule{code, true}, "module"},
          {hip::PlaceModule{0, kModule, kArenaBytes / 4}},
          {hip::FindKernel{0}, "add"},
          {hip::FindVariable{0}, "total"},
          {hip::Allocate{kValues, {kArenaBytes / 2, 256}, false, {1}}, "hipMalloc"},
          {hip::Allocate{kOthers, {kArenaBytes / 2 + 4096, 512}, true, {2}}, "hipHostMalloc"},
          {hip::Copy{{kValues, 64, 4, 64}, {kOthers, 64, 4, 128}, kNull, {3}}, "hipMemcpy2D"},
          {hip::Join{kOwn, kNull}},
          {hip::Launch{0, {1, 1, 1}, {64, 1, 1}, {}, 0, kOwn}, arguments},
          {hip::Finish{kOwn}},
          {hip::Copy{{}, {kValues, 256, 1, 256}, kNull, {4}}, "hipMemcpy"},
          {hip::IsIn{code, 4096}, "program"},
          {hip::FinishAll{}},
          {hip::Drop{1}},
          {hip::Free{kValues, kNull, {5}}, "hipFree"},
          {hip::Forget{kValues}},
          {hip::Lack{}, "textures"},
          {hip::UnloadModule{0}}};
}

// The input picks sound messages and spoils them, so that its seeds need not know how frames are laid out. A
// message takes its number, a count of edits, and a place and a byte for each edit.
std::string Conversation(std::string_view bytes) {
  static const std::vector<Message> kSound = SoundMessages();
  constexpr size_t kRoomInSocket = 1 << 15;
  const auto next = [&]() -> uint8_t {
    return bytes.empty() ? 0 : std::exchange(bytes, bytes.substr(1)).front();
  };
  std::string frames;
  while (!bytes.empty() && frames.size() < kRoomInSocket) {
    const Message& message = kSound[next() % kSound.size()];
    std::string frame;
    hip::AppendFrame(message.request, message.text, frame);
    for (int edits = next() % 16; edits > 0; --edits) {
      const size_t place = next() % frame.size();
      frame[place] = static_cast<char>(next());
    }
    hip::Frame<hip::Request> head{};
    std::memcpy(&head, frame.data(), sizeof head);
    if (auto* launch = std::get_if<hip::Launch>(&head.body)) {
      for (uint32_t& size : launch->grid) size = std::min(size, kMostWorkgroupsOnAxis);
    }
    frames.append(reinterpret_cast<const char*>(&head), sizeof head).append(frame, sizeof head);
  }
  return frames;
}

// A socket whose other end is read and thrown away.
int Drain() {
  static const int kSocket = [] {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) std::abort();
    std::thread([end = ends[1]] {
      for (std::array<char, 4096> bytes{}; read(end, bytes.data(), bytes.size()) > 0;) continue;
    }).detach();
    return ends[0];
  }();
  return kSocket;
}

void Messages(std::string_view bytes) {
  const int drain = Drain();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) std::abort();
  const Descriptor device(ends[0]);
  hip::Send(Descriptor(ends[1]).number(), Conversation(bytes));

  // The device reports on a fixed descriptor, where libFuzzer may have a file open.
  const Descriptor borrowed(dup(protocol::kChannelDescriptor));
  const Descriptor program_end(dup(device.number()));
  dup2(drain, protocol::kChannelDescriptor);
  std::vector<uint8_t> arena(kArenaBytes);
  std::ranges::copy(Code(), arena.begin());
  engine::ProgramLink program(program_end.number(), arena);
  v1::StartDevice start;
  *start.mutable_options() = SmallLimits();
  start.set_threads(1);
  start.set_captures(bytes.size() % 2 != 0);
  engine::ServeProgram(program, start);
  dup2(borrowed.number(), protocol::kChannelDescriptor);
}

const Registration kCaptures("captures", Captures);
const Registration kMessages("messages", Messages);

}  // namespace
}  // namespace wavegate::fuzz
