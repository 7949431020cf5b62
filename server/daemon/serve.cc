#include "server/daemon/serve.h"

#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/log.h"
#include "common/base/sleep.h"
#include "common/base/status_macros.h"
#include "server/api/grpc/listener.h"
#include "server/api/rest/handler.h"
#include "server/daemon/cluster/cluster.h"
#include "server/daemon/upgrade.h"
#include "server/dashboard/handler.h"
#include "server/github/bot/bot.h"
#include "server/service/validation.h"
#include "server/store/tokens.h"

namespace wavegate::server {
namespace {

constexpr std::chrono::seconds kHealthInterval(1);
constexpr size_t kShortestToken = 16;
constexpr size_t kNameDigits = 8;

// A new secret in the file ends the token of the same name. Servers that share a database but make their own
// tokens must therefore name them apart.
absl::StatusOr<std::string> EnableToken(const DataDirectory& data, const Settings& settings, v1::Role role,
                                        store::Database& database) {
  const bool admin = role == v1::ADMIN;
  std::filesystem::path file = admin ? settings.admin_token_file : settings.worker_token_file;
  std::string name = absl::AsciiStrToLower(v1::Role_Name(role));
  if (file.empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(file, data.EnsureToken(admin ? kAdminTokenFile : kWorkerTokenFile));
    if (!settings.database.empty()) {
      absl::StrAppend(&name, "@", lease::HostName(), "-",
                      Sha256::Of(data.path().string()).substr(0, kNameDigits));
    }
  }
  WAVEGATE_ASSIGN_OR_RETURN(std::string token,
                            ReadSecret(file, admin ? "--admin-token-file" : "--worker-token-file"));
  if (token.size() < kShortestToken) {
    return absl::InvalidArgumentError(
        absl::StrCat(file.string(), " has fewer than ", kShortestToken, " characters"));
  }
  WAVEGATE_RETURN_IF_ERROR(store::RegisterToken(database, {name, role}, token));
  return token;
}

github::Quotas QuotasOf(const service::Policy& policy) {
  const v1::Limits ceilings = service::Ceilings(policy.limits);
  return {policy.lease_seconds, policy.retention_days, policy.queued_jobs, ceilings.file_bytes(),
          ceilings.unpacked_bytes()};
}

void WatchHealth(service::Service& service, grpc_server::Listener& grpc, const std::stop_token& stop) {
  for (bool was_ready = true; SleepUnlessStopped(kHealthInterval, stop);) {
    const bool ready = service.Ready();
    if (ready == std::exchange(was_ready, ready)) continue;
    Log(ready ? "database is back" : "database is down");
    grpc.SetHealthy(ready);
  }
}

// The HTTP address is written last, so that a script can wait for its file.
absl::Status Announce(const DataDirectory& data, const Settings& settings, const Address& http,
                      const Address& grpc, const std::string& socket) {
  WAVEGATE_RETURN_IF_ERROR(
      data.Write(kLocalAddressFile, settings.tls.enabled() ? socket : grpc.Reachable().ToString()));
  WAVEGATE_RETURN_IF_ERROR(data.Write(kGrpcAddressFile, grpc.Reachable().ToString()));
  WAVEGATE_RETURN_IF_ERROR(data.Write(kHttpAddressFile, http.Reachable().ToString()));
  Log("listening", {{"http", (settings.tls.enabled() ? "https://" : "http://") + http.ToString()},
                    {"grpc", grpc.ToString()},
                    {"data", data.path().string()},
                    {"workers", settings.capacity.workers}});
  return absl::OkStatus();
}

absl::Status ServeDatabase(store::Database&& database, const DataDirectory& data, const Settings& settings,
                           const std::stop_token& stop) {
  WAVEGATE_RETURN_IF_ERROR(UpgradeDatabase(database));
  WAVEGATE_ASSIGN_OR_RETURN(const std::string worker_token,
                            EnableToken(data, settings, v1::WORKER, database));
  WAVEGATE_ASSIGN_OR_RETURN(const std::string admin_token, EnableToken(data, settings, v1::ADMIN, database));
  if (admin_token == worker_token)
    return absl::InvalidArgumentError("the admin and worker tokens must differ");

  WAVEGATE_ASSIGN_OR_RETURN(const auto bot,
                            github::Bot::Create(database, settings.github, QuotasOf(settings.policy)));
  const auto service = service::Service::Start(database, *bot, settings.policy);
  const http::Handler api = [&](http::Request& request) { return rest::Handle(*service, request); };
  const auto handle = [&](http::Request& request) {
    std::optional<http::Response> answer = bot->HandleWebhook(request);
    return answer ? *std::move(answer) : dashboard::Handle(database, request, api);
  };
  WAVEGATE_ASSIGN_OR_RETURN(
      const auto http, http::Listener::Start(settings.http.host, settings.http.port, settings.tls, handle));
  bot->Start((settings.tls.enabled() ? "https://" : "http://") +
             Address{settings.http.host, http->port()}.Reachable().ToString());
  // For its own workers and, under TLS, other local clients, since a certificate need not name this machine.
  const std::string socket = "unix-abstract:wavegate-" + RandomHex();
  WAVEGATE_ASSIGN_OR_RETURN(const auto grpc, grpc_server::Listener::Start(
                                                 {settings.grpc.ToString(), settings.tls, socket}, *service));
  // Last, so that they stop first and can still report.
  const std::jthread workers([&](const std::stop_token& stop_workers) {
    const absl::Status status = lease::RunWorkers({socket, worker_token}, settings.capacity, stop_workers);
    if (!status.ok()) Log("workers failed", {{"error", status}});
  });
  const absl::Cleanup drain = [&] {
    grpc->SetHealthy(false);
    service->Drain();
  };
  WAVEGATE_RETURN_IF_ERROR(Announce(data, settings, {settings.http.host, http->port()},
                                    {settings.grpc.host, grpc->port()}, socket));
  WatchHealth(*service, *grpc, stop);
  Log("stopping");
  return absl::OkStatus();
}

}  // namespace

absl::Status Serve(const DataDirectory& data, const Settings& settings, const std::stop_token& stop) {
  for (const Address& address : {settings.http, settings.grpc}) {
    if (address.IsLoopback() || settings.tls.enabled() || settings.behind_tls_proxy) continue;
    return absl::InvalidArgumentError(
        "on " + address.ToString() +
        ", tokens and sources would cross the network in the clear: "
        "give --tls-cert and --tls-key, or --behind-tls-proxy if a proxy provides TLS");
  }
  const bool external = !settings.database.empty();
  if (external) WAVEGATE_RETURN_IF_ERROR(store::CheckUrl(settings.database));
  const bool alone = !data.InUse();
  WAVEGATE_ASSIGN_OR_RETURN(const Descriptor lock, data.Lock(/*shared=*/external));
  const auto withdraw = [&] {
    for (const char* file : {kHttpAddressFile, kGrpcAddressFile, kLocalAddressFile, kPidFile})
      data.Remove(file);
  };
  if (alone) withdraw();  // What a killed server left.
  WAVEGATE_RETURN_IF_ERROR(data.Write(kPidFile, std::to_string(getpid())));
  const absl::Cleanup withdraw_own = [&] {
    if (ReadWord(data.path() / kPidFile).value_or("") == std::to_string(getpid())) withdraw();
  };

  if (external) return ServeDatabase(store::Database(settings.database), data, settings, stop);
  WAVEGATE_ASSIGN_OR_RETURN(const auto cluster, cluster::Cluster::Start(data.path() / "postgres"));
  return ServeDatabase(store::Database(cluster->url(), data.path() / "postgres"), data, settings, stop);
}

}  // namespace wavegate::server
