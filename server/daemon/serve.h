// Runs a whole server: the database, both listeners and some workers.
#pragma once

#include <stop_token>
#include <string>

#include "common/base/tls.h"
#include "server/daemon/address.h"
#include "server/daemon/data_directory.h"
#include "server/github/bot/settings.h"
#include "server/service/policy.h"
#include "workers/lease/worker.h"

namespace wavegate::server {

struct Settings {
  // A libpq URL. Empty runs a private cluster in the data directory.
  std::string database;
  Address http;
  Address grpc;
  TlsIdentity tls;
  // Something ahead of the server ends TLS, so plain listeners may be beyond loopback.
  bool behind_tls_proxy = false;
  // Each that is empty is kept in the data directory, and made on the first start.
  std::string admin_token_file;
  std::string worker_token_file;
  lease::Capacity capacity;
  service::Policy policy;
  github::Settings github;
};

// Returns after a stop, once the calls and tasks in hand are finished or handed back.
absl::Status Serve(const DataDirectory& data, const Settings& settings, const std::stop_token& stop);

}  // namespace wavegate::server
