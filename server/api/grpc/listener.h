// Serves a dispatcher's methods over gRPC, with reflection and health checks. It is the only server code that
// sees gRPC.
#pragma once

#include <memory>
#include <string>

#include "common/base/tls.h"
#include "server/api/call/call.h"

namespace wavegate::grpc_server {

struct Options {
  // HOST:PORT, where port 0 picks a free one.
  std::string address;
  TlsIdentity tls;
  // If not empty, a Unix socket as gRPC names one. It is served without TLS.
  std::string local_address;
};

class Listener {
 public:
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const Options& options,
                                                         server::Dispatcher& dispatcher);
  // Gives the calls in hand a few seconds to finish.
  virtual ~Listener() = default;

  virtual uint16_t port() const = 0;
  virtual void SetHealthy(bool healthy) = 0;
};

}  // namespace wavegate::grpc_server
