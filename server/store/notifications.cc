#include "server/store/notifications.h"

#include "common/base/sleep.h"

namespace wavegate::store {
namespace {

constexpr char kChannel[] = "wavegate";
constexpr std::chrono::milliseconds kReconnectInterval(500);

}  // namespace

void Notify(Session& sql, const std::string& topic) {
  sql.Query("SELECT pg_notify($1, $2)", {kChannel, topic});
}

Notifications::Notifications(Database& database)
    : listener_([this, &database](const std::stop_token& stop) {
        const auto deliver = [this](const std::string& topic) { Deliver(topic); };
        do {
          // An outage is reported by the calls that it fails.
          database.Listen(kChannel, deliver, [&] { return !stop.stop_requested(); }).IgnoreError();
        } while (SleepUnlessStopped(kReconnectInterval, stop));
      }) {}

void Notifications::Deliver(const std::string& topic) {
  const std::scoped_lock lock(mutex_);
  auto [entry, end] = topic.empty() ? std::pair(subscriptions_.begin(), subscriptions_.end())
                                    : subscriptions_.equal_range(topic);
  for (; entry != end; ++entry) {
    entry->second->notified_ = true;
    entry->second->woken_.notify_one();
  }
}

Subscription::Subscription(Notifications& source, const std::string& topic) : source_(source) {
  const std::scoped_lock lock(source_.mutex_);
  entry_ = source_.subscriptions_.emplace(topic, this);
}

Subscription::~Subscription() {
  const std::scoped_lock lock(source_.mutex_);
  source_.subscriptions_.erase(entry_);
}

bool Subscription::Wait(std::chrono::milliseconds timeout) {
  std::unique_lock lock(source_.mutex_);
  return woken_.wait_for(lock, timeout, [this] { return std::exchange(notified_, false); });
}

}  // namespace wavegate::store
