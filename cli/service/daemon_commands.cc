// serve and worker, which run until a signal stops them.
#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <memory>
#include <optional>
#include <thread>

#include "cli/check_flags.h"
#include "cli/service/commands.h"
#include "cli/service/flags.h"
#include "cli/service/github.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "server/daemon/serve.h"

namespace wavegate::cli {
namespace {

constexpr int kMostCores = 1024;
constexpr int64_t kMostCount = 1'000'000'000;
constexpr int64_t kMostDays = 100'000;
// In base64, a result stays under the 1 GB that PostgreSQL accepts in one value.
constexpr int64_t kMostReportBytes = 640 << 20;

// The first SIGINT or SIGTERM requests the stop, and a second ends the process. Call it before any thread
// starts.
std::stop_token PrepareDaemon() {
  signal(SIGPIPE, SIG_IGN);
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::stop_source stop;
  std::thread([signals, stop] {
    int number = 0;
    sigwait(&signals, &number);
    stop.request_stop();
    sigwait(&signals, &number);
    _exit(128 + number);
  }).detach();
  return stop.get_token();
}

struct CapacityFlags {
  lease::Capacity Choose() const { return {workers.value_or(jobs ? 1 : AvailableCores()), jobs.value_or(1)}; }

  std::optional<int> workers;
  std::optional<int> jobs;
};

void AddCapacityFlags(CLI::App& parser, CapacityFlags& flags, int least_workers) {
  parser
      .add_option("--workers", flags.workers,
                  "Tasks to run at once (default: one per core, or 1 with --jobs)")
      ->type_name("N")
      ->check(CLI::Range(least_workers, kMostCores).description(""));
  parser.add_option("-j,--jobs", flags.jobs, "Cores for each task (default 1)")
      ->type_name("N")
      ->check(CLI::Range(1, kMostCores).description(""));
}

struct ServeFlags {
  std::string data;
  std::string http = "127.0.0.1:8470";
  std::string grpc = "127.0.0.1:8471";
  std::string certificate;
  std::string key;
  CapacityFlags capacity;
  server::Settings settings;
  std::function<absl::StatusOr<github::Settings>()> read_bot_settings;
};

void AddPolicyFlags(CLI::App& parser, service::Policy& policy) {
  const auto add = [&](const char* name, int64_t& value, int64_t least, int64_t most, const char* help) {
    return parser.add_option(name, value, help)
        ->type_name("N")
        ->capture_default_str()
        ->group("Queue")
        ->check(CLI::Range(least, most).description(""));
  };
  add("--max-queued-jobs", policy.queued_jobs, 1, kMostCount, "Unfinished jobs of one token");
  add("--max-attempts", policy.attempts, 1, kMostCount,
      "Workers that may fail on a task before it is given up");
  add("--lease-seconds", policy.lease_seconds, 1, 86'400, "Silence after which a worker counts as lost");
  add("--retention-days", policy.retention_days, 0, kMostDays,
      "How long files, logs and cached results stay; 0 is for ever");
  add("--max-report-bytes", policy.report_bytes, 1, kMostReportBytes, "Size of one job's report")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(true).description(""));
  AddLimitFlags(parser, policy.limits);
}

void AddServeFlags(CLI::App& parser, ServeFlags& flags) {
  server::Settings& settings = flags.settings;
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    return parser.add_option(name, value, help)->type_name(type);
  };
  parser.get_formatter()->column_width(34);
  add("--data", flags.data, "DIR", kDataHelp);
  add("--database", settings.database, "URL", "Use this PostgreSQL, and not a private one")
      ->envname("WAVEGATE_DATABASE");
  add("--http", flags.http, "HOST:PORT", "For REST, health and metrics; port 0 picks a free one")
      ->capture_default_str();
  add("--grpc", flags.grpc, "HOST:PORT", "For gRPC clients and workers")->capture_default_str();
  AddCapacityFlags(parser, flags.capacity, 0);
  CLI::Option* certificate =
      add("--tls-cert", flags.certificate, "FILE", "Serve both with TLS and this PEM chain")->group("Access");
  certificate->needs(
      add("--tls-key", flags.key, "FILE", "Its private key")->group("Access")->needs(certificate));
  parser
      .add_flag("--behind-tls-proxy", settings.behind_tls_proxy,
                "A proxy provides TLS, so listen beyond loopback without it")
      ->group("Access")
      ->envname("WAVEGATE_BEHIND_TLS_PROXY");
  add("--admin-token-file", settings.admin_token_file, "FILE",
      "Holds an admin token (default: made in the data directory)")
      ->group("Access");
  add("--worker-token-file", settings.worker_token_file, "FILE", "Holds a worker token (the same default)")
      ->group("Access");
  parser
      .add_flag("--anonymous-read", settings.policy.anonymous_read,
                "Let anyone read jobs and their files, but for private repositories'")
      ->group("Access");
  flags.read_bot_settings = AddBotFlags(parser);
  AddPolicyFlags(parser, settings.policy);
}

absl::StatusOr<int> Serve(const ServeFlags& flags) {
  server::Settings settings = flags.settings;
  settings.capacity = flags.capacity.Choose();
  WAVEGATE_ASSIGN_OR_RETURN(settings.http, server::Address::Parse(flags.http));
  WAVEGATE_ASSIGN_OR_RETURN(settings.grpc, server::Address::Parse(flags.grpc));
  if (!flags.certificate.empty() || !flags.key.empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(settings.tls.certificate_chain, ReadPem(flags.certificate));
    WAVEGATE_RETURN_IF_ERROR(server::CheckSecretFile(flags.key, "--tls-key"));
    WAVEGATE_ASSIGN_OR_RETURN(settings.tls.private_key, ReadPem(flags.key));
  }
  WAVEGATE_ASSIGN_OR_RETURN(settings.github, flags.read_bot_settings());
  WAVEGATE_ASSIGN_OR_RETURN(const auto data, server::DataDirectory::Locate(flags.data));
  WAVEGATE_RETURN_IF_ERROR(server::Serve(data, settings, PrepareDaemon()));
  return 0;
}

absl::StatusOr<int> Work(const Remote& remote, lease::Capacity capacity) {
  WAVEGATE_ASSIGN_OR_RETURN(const client::Endpoint server, Resolve(remote, LocalToken::kWorker));
  const std::stop_token stop = PrepareDaemon();
  Log("working", {{"server", server.address}, {"workers", capacity.workers}, {"jobs", capacity.jobs}});
  WAVEGATE_RETURN_IF_ERROR(lease::RunWorkers(server, capacity, stop));
  return 0;
}

}  // namespace

void AddDaemonCommands(CLI::App& app, std::vector<Command>& commands) {
  CLI::App* serve = app.add_subcommand("serve", "Run a server, with its database and workers");
  auto flags = std::make_shared<ServeFlags>();
  AddServeFlags(*serve, *flags);
  commands.push_back({serve, [flags] { return Serve(*flags); }});

  CLI::App* worker = app.add_subcommand("worker", "Check kernels for a server");
  auto remote = std::make_shared<Remote>();
  auto capacity = std::make_shared<CapacityFlags>();
  AddCapacityFlags(*worker, *capacity, 1);
  AddRemoteFlags(*worker, *remote);
  commands.push_back({worker, [remote, capacity] { return Work(*remote, capacity->Choose()); }});
}

void AddServiceCommands(CLI::App& app, std::vector<Command>& commands) {
  AddDaemonCommands(app, commands);
  CLI::App* job = app.add_subcommand("job", "Follow and manage a server's jobs")->require_subcommand(1);
  AddSubmitCommands(app, *job, commands);
  AddQueryCommands(app, *job, commands);
  commands.push_back(AddPublishCommand(app));
}

}  // namespace wavegate::cli
