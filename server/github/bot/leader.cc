#include "server/github/bot/leader.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <thread>

#include "common/base/log.h"
#include "common/base/sleep.h"
#include "server/github/bot/steps.h"

namespace wavegate::github {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds kIdleInterval = 250ms;
constexpr milliseconds kCatchUpInterval = 5min;
constexpr milliseconds kLongestHeartbeat = 1s;
constexpr int kLeastRenewalsPerLease = 4;
// So that one large download holds up no other pull request.
constexpr int kRunThreads = 3;
// Longer than GitHub lists deliveries for, or one would be caught up twice.
constexpr int64_t kLeastRetentionDays = 7;

// The threads that run while this server holds the lease.
class Leader {
 public:
  Leader(const Settings& settings, const Quotas& quotas, Client& client, store::BotLease& lease)
      : context_{settings, quotas, client, lease, stop_.get_token()} {
    Repeat(kIdleInterval, [this] { return HandleDelivery(context_); });
    Repeat(kIdleInterval, [this] { return SendPost(context_, last_write_); });
    for (int i = 0; i < kRunThreads; ++i)
      Repeat(kIdleInterval, [this] { return AdvanceRun(context_, in_hand_); });
    Repeat(kCatchUpInterval, [this] { return Tidy(); });
  }
  ~Leader() { stop_.request_stop(); }

 private:
  // An outage of the database is logged once, by the server.
  void Repeat(milliseconds interval, std::function<absl::StatusOr<bool>()> step) {
    threads_.emplace_back([this, interval, step = std::move(step)] {
      for (bool is_busy = true; SleepUnlessStopped(is_busy ? 0ms : interval, context_.stop);) {
        const absl::StatusOr<bool> outcome = step();
        if (!outcome.ok() && !IsTransient(outcome.status()))
          Log("github bot failed", {{"error", outcome.status()}});
        is_busy = outcome.value_or(false);
      }
    });
  }

  absl::StatusOr<bool> Tidy() const {
    if (!context_.settings.webhook_secret.empty()) {
      if (const absl::Status status = CatchUp(context_); !status.ok())
        Log("github catch-up failed", {{"error", status}});
    }
    if (const int64_t days = context_.quotas.retention_days; days > 0)
      WAVEGATE_RETURN_IF_ERROR(
          store::RemoveOldBotRows(context_.database(), std::max(days, kLeastRetentionDays)));
    return false;
  }

  std::stop_source stop_;
  const Context context_;
  RunsInHand in_hand_;
  std::chrono::steady_clock::time_point last_write_ = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads_;
};

}  // namespace

void CompeteForLease(store::Database& database, Client& client, const Settings& settings,
                     const Quotas& quotas, const std::stop_token& stop) {
  store::BotLease lease(database);
  const std::chrono::seconds duration(quotas.lease_seconds);
  std::optional<Leader> leader;
  do {
    // After an outage it starts afresh, and so catches up at once.
    const bool is_held = lease.Hold(duration).value_or(false);
    if (is_held != leader.has_value()) Log(is_held ? "github bot started" : "github bot stopped");
    if (!is_held) leader.reset();
    if (is_held && !leader) leader.emplace(settings, quotas, client, lease);
  } while (
      SleepUnlessStopped(std::min(kLongestHeartbeat, milliseconds(duration) / kLeastRenewalsPerLease), stop));
  leader.reset();
  lease.Release().IgnoreError();  // It then runs out.
}

}  // namespace wavegate::github
