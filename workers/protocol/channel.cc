#include "workers/protocol/channel.h"

#include <google/protobuf/message.h>
#include <sys/socket.h>

#include <cerrno>
#include <span>
#include <string>
#include <string_view>

namespace wavegate::protocol {
namespace {

absl::Status ReadExactly(int socket, std::span<char> bytes,
                         const std::function<absl::Status()>& keep_waiting) {
  while (!bytes.empty()) {
    if (absl::Status status = keep_waiting(); !status.ok()) return status;
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), 0);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return absl::UnavailableError("the channel is closed");
    bytes = bytes.subspan(count);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Send(int socket, const google::protobuf::Message& message) {
  const uint64_t size = message.ByteSizeLong();
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  if (!message.AppendToString(&frame)) return absl::InternalError("cannot serialize a message");
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return absl::UnavailableError("the channel is closed");
    rest.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status Receive(int socket, uint64_t max_bytes, const std::function<absl::Status()>& keep_waiting,
                     google::protobuf::Message& message) {
  uint64_t size = 0;
  const std::span header(reinterpret_cast<char*>(&size), sizeof size);
  if (absl::Status status = ReadExactly(socket, header, keep_waiting); !status.ok()) return status;
  if (size > max_bytes) return absl::ResourceExhaustedError("the message is too large");
  std::string body(size, '\0');
  if (absl::Status status = ReadExactly(socket, body, keep_waiting); !status.ok()) return status;
  if (!message.ParseFromString(body)) return absl::UnavailableError("the message is malformed");
  return absl::OkStatus();
}

}  // namespace wavegate::protocol
