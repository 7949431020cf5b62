// What the stand-in for HIP and its engine say to each other. Both come from one build, so this is no public
// interface. The stand-in is loaded into other people's programs, so it uses plain structs and no library.
//
// The two share the arena, a sparse file that holds all device memory. The stand-in allocates in it and makes
// the copies itself; it tells the engine, which checks them.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace wavegate::protocol::hip {

inline constexpr const char* kSocketVariable = "WAVEGATE_RUN_SOCKET";
inline constexpr uint64_t kArenaBytes = uint64_t{1} << 40;

// hipError_t.
enum Error : int {  // NOLINT(performance-enum-size): HIP's ABI has an int.
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidConfiguration = 9,
  kInvalidPitchValue = 12,
  kInvalidSymbol = 13,
  kMissingConfiguration = 52,
  kInvalidDeviceFunction = 98,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kNoBinaryForGpu = 209,
  kUnsupportedLimit = 215,
  kFileNotFound = 301,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kNotFound = 500,
  kHostMemoryAlreadyRegistered = 712,
  kHostMemoryNotRegistered = 713,
  kLaunchFailure = 719,
  kNotSupported = 801,
  kStreamCaptureUnsupported = 900,
};

// A broken program may send any byte, which a bool cannot hold.
using Flag = uint8_t;

// Bytes of the arena.
struct Span {
  uint64_t offset, size;
};

// The return addresses that led to a call, from the inside out.
using Site = std::array<uint64_t, 4>;

// Anything whose work is in order: a stream, an event or a branch of a graph.
struct Timeline {
  enum Kind : uint8_t { kNullStream, kBlockingStream, kFreeStream, kBranch };
  uint64_t id;
  Kind kind;
  uint32_t number;  // What a report calls a stream.
};

// `rows` runs of `width` bytes, `pitch` apart. The address is 0 for memory that the device cannot see.
struct Region {
  uint64_t address, width, rows, pitch;
};

// Requests. A comment names the text that goes with one, and then the reply if it is not Done or Failed.

// Code that the program was built with, which narrows the choice of a target.
struct Offer {
  Span code;
};
struct Describe {};  // Properties, with the target's id.
// A name. Done, with the module's number and the size of its image.
struct LoadModule {
  Span code;
  Flag is_needed;  // The program cannot try another.
};
struct PlaceModule {
  uint64_t module, address, offset;
};
struct UnloadModule {
  uint64_t module;
};
// Its name. KernelFacts, with an ArgumentSlot for each argument.
struct FindKernel {
  uint64_t module;
};
// Its name. Done, with the address and the size.
struct FindVariable {
  uint64_t module;
};
// These three come with the name of the call. One that `is_sure` gets no reply: the stand-in has seen that it
// can neither fail nor bring a finding.
struct Allocate {
  uint64_t address;
  Span bytes;
  Flag host_sees_it;
  Site site;
  Flag is_sure;
};
struct Free {
  uint64_t address;
  Timeline timeline;
  Site site;
  Flag is_sure;
};
struct Copy {
  Region to, from;
  Timeline timeline;
  Site site;
  Flag is_sure;
};
// The explicit arguments. Done, with what the kernel printed: `value` bytes for standard output, and then
// those for standard error. `size` is 1 if the launch stopped early.
struct Launch {
  uint64_t kernel;
  std::array<uint32_t, 3> grid, block;
  std::array<uint32_t, 3> cluster;  // Zeroes leave it to the kernel.
  uint32_t lds_bytes;
  Timeline timeline;
};
// The answer to WhereIs, with the file's path. `file` is empty if it was sent before.
struct IsIn {
  Span file;
  uint64_t address;
};

// The rest have no reply.

// The address of a freed block will be used again.
struct Forget {
  uint64_t address;
};
// Later work of `waiter` follows the work so far of `awaited`.
struct Join {
  Timeline waiter, awaited;
};
// The host has waited for it.
struct Finish {
  Timeline timeline;
};
struct FinishAll {};
struct Drop {
  uint64_t timeline;
};
// What the program asked for that the stand-in cannot do.
struct Lack {};

using Request = std::variant<Offer, Describe, LoadModule, PlaceModule, UnloadModule, FindKernel, FindVariable,
                             Allocate, Free, Copy, Launch, IsIn, Forget, Join, Finish, FinishAll, Drop, Lack>;

struct Done {
  uint64_t value, size;
};
struct Failed {
  Error error;
};
struct Properties {
  int major, minor, stepping;
  int wave_size;
  int compute_units;
  uint32_t lds_bytes;
};
struct KernelFacts {
  uint64_t kernel;
  uint32_t most_work_items, lds_bytes, scratch_bytes, vector_registers;
  uint32_t waves_per_unit;  // That its registers allow.
};
struct ArgumentSlot {
  uint32_t offset, size;
};
// May come ahead of any reply: a report needs the source line of an address from a Site.
struct WhereIs {
  uint64_t address;
};

using Reply = std::variant<Done, Failed, Properties, KernelFacts, WhereIs>;

template <typename Body>
struct Frame {
  Body body;
  uint32_t text_bytes;
};

template <typename Body>
void AppendFrame(const Body& body, std::string_view text, std::string& bytes) {
  const Frame<Body> frame{body, static_cast<uint32_t>(text.size())};
  bytes.append(reinterpret_cast<const char*>(&frame), sizeof frame).append(text);
}

// Returns false if the other side has gone.
inline bool Send(int socket, std::string_view frames) {
  for (std::string_view rest = frames; !rest.empty();) {
    const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(count);
  }
  return true;
}

enum class Received : uint8_t { kMessage, kEnd, kGarbage };

template <typename Body>
Received Receive(int socket, Body& body, std::string& text, uint32_t most_text_bytes = UINT32_MAX) {
  const auto read = [socket](char* bytes, size_t size) {
    for (size_t done = 0; done < size;) {
      const ssize_t count = recv(socket, bytes + done, size - done, 0);
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
      if (count > 0) done += count;
    }
    return true;
  };
  Frame<Body> frame{};
  static_assert(std::is_trivially_copyable_v<Frame<Body>>);
  if (!read(reinterpret_cast<char*>(&frame), sizeof frame)) return Received::kEnd;
  if (frame.body.index() >= std::variant_size_v<Body> || frame.text_bytes > most_text_bytes)
    return Received::kGarbage;
  body = frame.body;
  text.resize(frame.text_bytes);
  return read(text.data(), text.size()) ? Received::kMessage : Received::kEnd;
}

// The first thing on a new connection: one byte from `wavegate run`, which carries the arena's descriptor.
struct Greeting {
  Greeting() = default;
  Greeting(const Greeting&) = delete;
  Greeting& operator=(const Greeting&) = delete;
  ~Greeting() = default;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace wavegate::protocol::hip
