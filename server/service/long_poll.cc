#include "server/service/long_poll.h"

#include <algorithm>

#include "server/service/access.h"
#include "server/store/jobs.h"

namespace wavegate::service {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint32_t kMostWaitSeconds = 600;
// A connection pooler in front of PostgreSQL may drop notifications.
constexpr std::chrono::seconds kLookAnyway(5);

}  // namespace

Deadline DeadlineIn(uint32_t seconds) {
  return Clock::now() + std::chrono::seconds(std::min(seconds, kMostWaitSeconds));
}

absl::Status CheckStillWanted(Context& context) {
  if (context.call.HungUp()) return absl::CancelledError("the client hung up");
  if (context.backend.draining.stop_requested()) return absl::UnavailableError("the server is stopping");
  return Reauthorize(context);
}

absl::Status LongPoll(Context& context, const std::string& topic, Deadline deadline,
                      std::chrono::milliseconds interval, absl::FunctionRef<absl::StatusOr<bool>()> look) {
  store::Subscription subscription(context.backend.notifications, topic);
  for (;;) {
    WAVEGATE_ASSIGN_OR_RETURN(const bool found, look());
    if (found || Clock::now() >= deadline) return absl::OkStatus();
    const Deadline next_look = std::min(deadline, Clock::now() + interval);
    for (bool notified = false; !notified && Clock::now() < next_look;) {
      notified = subscription.Wait(kWaitStep);
      WAVEGATE_RETURN_IF_ERROR(CheckStillWanted(context));
    }
  }
}

absl::StatusOr<v1::Job> AwaitJob(Context& context, const std::string& id, uint32_t seconds) {
  v1::Job job;
  WAVEGATE_RETURN_IF_ERROR(
      LongPoll(context, id, DeadlineIn(seconds), kLookAnyway, [&]() -> absl::StatusOr<bool> {
        WAVEGATE_ASSIGN_OR_RETURN(job, store::GetJob(context.backend.database, id));
        return job.has_end_time();
      }));
  return job;
}

}  // namespace wavegate::service
