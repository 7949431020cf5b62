// Calls to a server, and the only client code that sees gRPC. Thread-safe.
//
//   absl::StatusOr<v1::Job> job = connection.Ask<v1::Job>(get_job_request);
//
// A method is known by its request: GetJobRequest calls GetJob. A server that cannot be reached gives
// Unavailable, and a stop gives Cancelled.
#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
}
namespace grpc {
class Channel;
}

namespace wavegate::client {

// The size of each message in which a client streams bytes.
inline constexpr size_t kPieceBytes = 256 << 10;

struct Endpoint {
  // HOST:PORT, or a Unix socket as gRPC names one.
  std::string address;
  std::string token;
  bool tls = false;
  // The authorities to trust, in PEM. Empty trusts the system's.
  std::string tls_roots;
};

struct CallOptions {
  std::stop_token stop;
  // Zero waits for as long as the server is there.
  std::chrono::seconds timeout{0};
};

class Connection {
 public:
  using Message = google::protobuf::Message;

  explicit Connection(Endpoint endpoint);

  template <typename Response>
  absl::StatusOr<Response> Ask(const Message& request, const CallOptions& options = {}) {
    return Send<Response>(request, [] { return false; }, options);
  }

  // Sends `request`, and again for as long as `refill` changes it and returns true.
  template <typename Response>
  absl::StatusOr<Response> Send(const Message& request, absl::FunctionRef<bool()> refill,
                                const CallOptions& options = {}) {
    Response response;
    absl::Status status = Call(request, refill, response, [] {}, options);
    if (!status.ok()) return status;
    return response;
  }

  // Passes on each of a stream of responses.
  template <typename Response>
  absl::Status Receive(const Message& request, absl::FunctionRef<void(Response&)> take,
                       const CallOptions& options = {}) {
    Response response;
    return Call(request, [] { return false; }, response, [&] { take(response); }, options);
  }

 private:
  absl::Status Call(const Message& request, absl::FunctionRef<bool()> refill, Message& response,
                    absl::FunctionRef<void()> take, const CallOptions& options);

  const Endpoint endpoint_;
  const std::shared_ptr<grpc::Channel> channel_;
};

// Repeats `call` while the server is away, for up to `patience`.
absl::Status Persist(std::chrono::seconds patience, const std::stop_token& stop,
                     absl::FunctionRef<absl::Status()> call);

}  // namespace wavegate::client
