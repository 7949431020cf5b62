// wavegate-engine: opens one file in a sandbox and checks the kernels that its runner asks for, or is the
// device of a running program.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <limits>
#include <new>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analyzers/verify/verifier.h"
#include "common/base/utf8.h"
#include "wavegate/v1/engine.pb.h"
#include "workers/device/session.h"
#include "workers/engine/sandbox.h"
#include "workers/protocol/channel.h"

namespace wavegate::engine {
namespace {

using protocol::kChannelDescriptor;

// Nothing is worth tearing down, and a failure is told on standard error, which the runner reads.
[[noreturn]] void Fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  _exit(1);
}

bool Receive(google::protobuf::Message& message) {
  return protocol::Receive(kChannelDescriptor, std::numeric_limits<int>::max(), absl::OkStatus, message).ok();
}

void Send(google::protobuf::Message&& message) {
  DropInvalidUtf8(message);
  if (!protocol::Send(kChannelDescriptor, message).ok()) Fail("the runner has gone");
}

absl::StatusOr<std::string_view> MapAndClose(int descriptor, const std::string& name) {
  struct stat info{};
  if (fstat(descriptor, &info) != 0) Fail("an input's descriptor is not open");
  const auto size = static_cast<size_t>(info.st_size);
  const void* bytes = size == 0 ? "" : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int error = errno;
  close(descriptor);
  if (bytes != MAP_FAILED) return std::string_view(static_cast<const char*>(bytes), size);
  return absl::ErrnoToStatus(error, absl::StrCat(name, ": cannot map its ", size, " bytes into memory"));
}

// Tells the runner what the file holds. Null if it holds nothing to check.
std::unique_ptr<verify::Verifier> Open(const std::vector<object::InputFile>& files,
                                       const absl::Status& mapping, const v1::OpenFileRequest& request) {
  auto verifier = mapping.ok() ? verify::Verifier::Open(files.front(), {files.begin() + 1, files.end()},
                                                        request.options())
                               : absl::InvalidArgumentError(mapping.message());
  v1::OpenFileReply reply;
  if (verifier.ok()) {
    if (!request.is_helper()) *reply.mutable_file() = (*verifier)->DescribeFile();
    reply.set_kernel_count((*verifier)->kernel_count());
  } else if (absl::IsNotFound(verifier.status())) {
    reply.mutable_file()->add_notes(std::string(verifier.status().message()));
  } else {
    reply.mutable_file()->set_error(std::string(verifier.status().message()));
  }
  Send(std::move(reply));
  return verifier.ok() ? std::move(*verifier) : nullptr;
}

void Confine(std::span<const int> channels, const v1::CheckOptions& options) {
  std::set_new_handler([] { _exit(protocol::kOutOfMemoryStatus); });
  const absl::Status confined = EnterSandbox(channels, options.limits().engine_bytes());
  if (!confined.ok()) Fail(std::string(confined.message()));
}

[[noreturn]] void BeDevice() {
  v1::StartDevice start;
  if (!Receive(start)) Fail("wavegate-engine is started by wavegate: try wavegate --help");
  void* arena = mmap(nullptr, protocol::hip::kArenaBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                     protocol::kArenaDescriptor, 0);
  if (arena == MAP_FAILED) Fail(absl::ErrnoToStatus(errno, "cannot map the device's memory").ToString());
  close(protocol::kArenaDescriptor);
  Confine(std::array{kChannelDescriptor, protocol::kProgramDescriptor}, start.options());
  v1::DeviceEvent event;
  event.set_engine_version(verify::EngineVersion());
  Tell(event);
  ProgramLink program(protocol::kProgramDescriptor,
                      {static_cast<uint8_t*>(arena), protocol::hip::kArenaBytes});
  ServeProgram(program, start);
  event.set_done(true);
  Tell(event);
  _exit(0);
}

[[noreturn]] void Serve() {
  v1::OpenFileRequest open;
  if (!Receive(open) || open.names().empty())
    Fail("wavegate-engine is started by wavegate: try wavegate --help");
  std::vector<object::InputFile> files;
  int descriptor = protocol::kFirstFileDescriptor;
  absl::Status mapping;
  for (const std::string& name : open.names()) {
    const absl::StatusOr<std::string_view> bytes = MapAndClose(descriptor++, name);
    mapping.Update(bytes.status());
    files.push_back({name, bytes.value_or("")});
  }

  v1::EngineReady ready;
  ready.set_version(verify::EngineVersion());
  Confine(std::array{kChannelDescriptor}, open.options());
  Send(std::move(ready));

  const std::unique_ptr<verify::Verifier> verifier = Open(files, mapping, open);
  for (v1::EngineRequest request; Receive(request);) {
    const v1::KernelRequest& kernel = request.kernel();
    if (!verifier || std::max({kernel.index(), request.listing(), request.identify(),
                               request.move().index()}) >= verifier->kernel_count())
      Fail("the file changed during the check");
    if (request.has_repair()) {
      Send(verifier->Repair(request.repair()));
    } else if (request.has_listing()) {
      Send(verifier->List(request.listing()));
    } else if (request.has_identify()) {
      Send(verifier->Identify(request.identify()));
    } else if (request.has_move()) {
      Send(verifier->Move(request.move().index(), request.move().known()));
    } else {
      Send(verifier->DescribeKernel(kernel.index()));
      bool has_sent_static = false;
      v1::KernelReport report =
          verifier->Verify(kernel.index(), static_cast<int>(kernel.threads()), [&](v1::KernelReport so_far) {
            Send(std::move(so_far));
            has_sent_static = true;
          });
      if (!has_sent_static) Send(v1::KernelReport());
      Send(std::move(report));
    }
  }
  _exit(0);
}

}  // namespace
}  // namespace wavegate::engine

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == wavegate::protocol::kDeviceArgument)
    wavegate::engine::BeDevice();
  wavegate::engine::Serve();
}
