// Server reflection, by which a client such as grpcurl learns the API. gRPC's own lists only the services
// that have generated stubs, and ours have none.
#pragma once

#include <string>

#include "server/api/call/call.h"

namespace wavegate::grpc_server {

bool IsReflection(const std::string& path);

absl::Status Reflect(const server::Dispatcher& dispatcher, server::Call& call);

}  // namespace wavegate::grpc_server
