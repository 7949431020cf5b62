#include "server/service/service.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/sleep.h"
#include "server/service/access.h"
#include "server/service/ending.h"
#include "server/service/validation.h"
#include "server/store/retention.h"
#include "wavegate/v1/dashboard.pb.h"
#include "wavegate/v1/github.pb.h"

namespace wavegate::service {
namespace {

using namespace std::chrono_literals;

constexpr auto kReclaimInterval = 1s;
constexpr auto kRetentionInterval = 1h;

// Runs `work` now and after each `interval`. An outage is logged once, by whoever watches Ready.
std::jthread Repeat(const char* failure, std::chrono::milliseconds interval,
                    std::function<absl::Status(const std::stop_token&)> work) {
  return std::jthread([=, work = std::move(work)](const std::stop_token& stop) {
    do {
      const absl::Status status = work(stop);
      if (!status.ok() && !absl::IsUnavailable(status)) Log(failure, {{"error", status}});
    } while (SleepUnlessStopped(interval, stop));
  });
}

class DatabaseService final : public Service {
 public:
  DatabaseService(store::Database& database, github::Bot& bot, const Policy& policy)
      : backend_{.database = database,
                 .bot = bot,
                 .policy = policy,
                 .ceilings = Ceilings(policy.limits),
                 .queue = {database,
                           {std::chrono::seconds(policy.lease_seconds), policy.attempts, policy.report_bytes,
                            EndJob}},
                 .notifications = store::Notifications(database)},
        reclaimer_(Repeat("reclaiming failed", kReclaimInterval,
                          [this](const std::stop_token&) { return ReclaimExpiredTasks(backend_); })),
        retention_(Repeat("retention failed", kRetentionInterval, [this](const std::stop_token& stop) {
          return store::RemoveExpired(backend_.database, backend_.policy.retention_days, stop);
        })) {
    for (const auto add : {AddDashboardMethods, AddFileMethods, AddGitHubMethods, AddHistoryMethods,
                           AddJobMethods, AddTaskMethods, AddTokenMethods})
      add(methods_);
  }

  std::vector<const google::protobuf::ServiceDescriptor*> services() const override { return Services(); }

  absl::Status Invoke(server::Method method, server::Call& call) override {
    const auto start = std::chrono::steady_clock::now();
    absl::Status status = Handle(method, call);
    const std::string name = absl::StrCat(method->name());
    backend_.metrics.CountCall(name, status.code(), std::chrono::steady_clock::now() - start);

    // The cause of an error that is not the caller's goes to the log alone.
    if (absl::IsUnavailable(status)) {
      if (backend_.draining.stop_requested())
        return absl::UnavailableError("the server is stopping; try again");
      Log("call failed", {{"method", name}, {"error", status}});
      return absl::UnavailableError("the server cannot use its database; try again");
    }
    if (!absl::IsInternal(status) && !absl::IsDataLoss(status)) return status;
    Log("call failed", {{"method", name}, {"error", status}});
    return {status.code(), "the server failed; its log says why"};
  }

  bool Ready() override { return !backend_.draining.stop_requested() && backend_.database.Ping().ok(); }
  std::string RenderMetrics() override {
    const absl::Status answer = backend_.database.Ping();
    return backend_.metrics.Render(answer.ok() ? backend_.queue.Measure() : answer);
  }
  void Drain() override { backend_.draining.request_stop(); }

 private:
  absl::Status Handle(server::Method method, server::Call& call) {
    Context context = {.backend = backend_, .call = call, .method = method};
    WAVEGATE_RETURN_IF_ERROR(Authorize(context));
    return methods_.Handle(context);
  }

  Backend backend_;
  MethodTable methods_;
  std::jthread reclaimer_;
  std::jthread retention_;
};

}  // namespace

std::vector<const google::protobuf::ServiceDescriptor*> Services() {
  std::vector<const google::protobuf::ServiceDescriptor*> services;
  // A message of each service's file.
  for (const auto* message : {v1::Job::descriptor(), v1::Task::descriptor(), v1::Hazard::descriptor(),
                              v1::Grid::descriptor(), v1::Attachment::descriptor()}) {
    services.push_back(message->file()->service(0));
  }
  return services;
}

std::unique_ptr<Service> Service::Start(store::Database& database, github::Bot& bot, const Policy& policy) {
  return std::make_unique<DatabaseService>(database, bot, policy);
}

}  // namespace wavegate::service
