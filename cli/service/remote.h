// Which server a command talks to, and with what token.
#pragma once

#include <string>

#include "common/client/connection.h"

namespace wavegate::cli {

struct Remote {
  std::string server;
  std::string token_file;
  std::string tls_authorities;
  bool tls = false;
  std::string data;
};

enum class LocalToken : uint8_t { kAdmin, kWorker };

// Where the flags and $WAVEGATE_TOKEN are silent, it asks the local server's data directory. A token from
// there is never sent off this machine.
absl::StatusOr<client::Endpoint> Resolve(const Remote& remote, LocalToken local_token = LocalToken::kAdmin);

}  // namespace wavegate::cli
