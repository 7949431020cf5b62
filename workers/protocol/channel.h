// The link between a runner and its engine: messages of engine.proto on a socket, each after its length.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/status.h"

namespace google::protobuf {
class Message;
}

namespace wavegate::protocol {

// The descriptors that an engine starts with. Standard output will not do: `.print` writes to it.
inline constexpr int kChannelDescriptor = 3;
inline constexpr int kFirstFileDescriptor = 4;

// With this argument an engine is the device of a running program, and has these two in place of files.
inline constexpr const char* kDeviceArgument = "device";
inline constexpr int kProgramDescriptor = 4;
inline constexpr int kArenaDescriptor = 5;

// The engine's exit status when an allocation fails.
inline constexpr int kOutOfMemoryStatus = 70;

// Unavailable if the other side has gone.
absl::Status Send(int socket, const google::protobuf::Message& message);

// Unavailable if the other side has gone or sends garbage, and ResourceExhausted past `max_bytes`.
// `keep_waiting` is asked before each read, and so at each receive timeout; its failure is returned.
absl::Status Receive(int socket, uint64_t max_bytes, const std::function<absl::Status()>& keep_waiting,
                     google::protobuf::Message& message);

}  // namespace wavegate::protocol
