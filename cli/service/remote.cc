#include "cli/service/remote.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "common/base/environment.h"
#include "common/base/status_macros.h"
#include "common/base/tls.h"
#include "server/daemon/address.h"
#include "server/daemon/data_directory.h"

namespace wavegate::cli {
namespace {

absl::StatusOr<std::string> FindLocalServer(const Remote& remote) {
  WAVEGATE_ASSIGN_OR_RETURN(const auto data, server::DataDirectory::Locate(remote.data));
  absl::StatusOr<std::string> address = server::ReadWord(data.path() / server::kLocalAddressFile);
  if (address.ok() && data.InUse()) return address;
  return absl::FailedPreconditionError("no server is running with its data in " + data.path().string() +
                                       ": start one with `wavegate serve`, or give --server HOST:PORT");
}

// Empty if there is none, which a server that allows anonymous reading accepts.
absl::StatusOr<std::string> FindToken(const Remote& remote, bool is_local, LocalToken local_token) {
  if (!remote.token_file.empty()) return server::ReadSecret(remote.token_file, "--token-file");
  if (const std::string token = Environment("WAVEGATE_TOKEN"); !token.empty()) {
    return std::string(absl::StripAsciiWhitespace(token));
  }
  const auto data = server::DataDirectory::Locate(remote.data);
  if (!is_local || !data.ok()) return "";
  const char* file = local_token == LocalToken::kAdmin ? server::kAdminTokenFile : server::kWorkerTokenFile;
  return server::ReadWord(data->path() / file).value_or("");
}

}  // namespace

absl::StatusOr<client::Endpoint> Resolve(const Remote& remote, LocalToken local_token) {
  client::Endpoint endpoint;
  bool is_local = true;
  if (remote.server.empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(endpoint.address, FindLocalServer(remote));
  } else {
    WAVEGATE_ASSIGN_OR_RETURN(const auto address, server::Address::Parse(remote.server));
    is_local = address.IsLoopback();
    endpoint.address = address.ToString();
    endpoint.tls = remote.tls.value_or(!is_local) || !remote.tls_authorities.empty();
    if (!remote.tls_authorities.empty()) {
      WAVEGATE_ASSIGN_OR_RETURN(endpoint.tls_roots, ReadPem(remote.tls_authorities));
    }
  }
  WAVEGATE_ASSIGN_OR_RETURN(endpoint.token, FindToken(remote, is_local, local_token));
  // gRPC ends the process over such a header.
  if (!std::ranges::all_of(endpoint.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the token has a character that no token has; copy it again");
  }
  return endpoint;
}

}  // namespace wavegate::cli
