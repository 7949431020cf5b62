// What the listeners and the service know of each other. It names no message of the API, so the files that
// include gRPC or Beast do not depend on the protos.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
class MethodDescriptor;
class ServiceDescriptor;
}  // namespace google::protobuf

namespace wavegate::server {

// The most that either transport takes in one message.
inline constexpr int kMaxRequestBytes = 16 << 20;

// One call of a method, as a stream of messages each way.
class Call {
 public:
  virtual ~Call() = default;

  // The header's value, or empty.
  virtual std::string authorization() const = 0;
  // False at the end of the requests.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& request) = 0;
  // Cancelled if the caller has gone.
  virtual absl::Status Write(const google::protobuf::Message& response) = 0;
  virtual bool HungUp() = 0;
};

using Method = const google::protobuf::MethodDescriptor*;

// Thread-safe.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  virtual std::vector<const google::protobuf::ServiceDescriptor*> services() const = 0;
  // Reads nothing from a caller who may not call the method.
  virtual absl::Status Invoke(Method method, Call& call) = 0;
};

}  // namespace wavegate::server
