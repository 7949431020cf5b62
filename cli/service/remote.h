// Which server a command talks to, and with what token.
#pragma once

#include <optional>
#include <string>

#include "common/client/connection.h"

namespace wavegate::cli {

struct Remote {
  std::string server;
  std::string token_file;
  std::string tls_authorities;
  std::optional<bool> tls;
  std::string data;
};

enum class LocalToken : uint8_t { kAdmin, kWorker };

// Where the flags and $WAVEGATE_TOKEN are silent, it asks the local server's data directory. A token from
// there is never sent off this machine, and nothing else is without TLS unless the flags say so.
absl::StatusOr<client::Endpoint> Resolve(const Remote& remote, LocalToken local_token = LocalToken::kAdmin);

}  // namespace wavegate::cli
