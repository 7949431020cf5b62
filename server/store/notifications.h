// Wakes waiting threads when any server changes the database, by LISTEN and NOTIFY. Thread-safe.
//
//   Subscription subscription(notifications, job_id);  // Before looking, so that no change is missed.
//   while (!Look()) subscription.Wait(timeout);
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "server/store/database.h"

namespace wavegate::store {

// Topics. Each job's id is one too, which is notified when the job ends.
inline constexpr char kTaskQueued[] = "task queued";
inline constexpr char kAccessChanged[] = "access changed";

// Takes effect when the transaction commits.
void Notify(Session& sql, const std::string& topic);

class Subscription;

class Notifications {
 public:
  explicit Notifications(Database& database);

 private:
  friend class Subscription;
  using Subscriptions = std::multimap<std::string, Subscription*>;

  // An empty topic wakes everyone.
  void Deliver(const std::string& topic);

  std::mutex mutex_;
  Subscriptions subscriptions_;
  std::jthread listener_;
};

class Subscription {
 public:
  Subscription(Notifications& source, const std::string& topic);
  ~Subscription();

  // Returns whether the topic was notified since the last call.
  bool Wait(std::chrono::milliseconds timeout);

 private:
  friend class Notifications;

  Notifications& source_;
  Notifications::Subscriptions::iterator entry_;
  std::condition_variable woken_;
  bool notified_ = false;
};

}  // namespace wavegate::store
