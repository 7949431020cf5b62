// Puts a deadline on calls to a database that has frozen or been cut off. Thread-safe.
//
// libpq would wait for ever, and how long a call takes cannot tell a dead database from a large job. So the
// watchdog asks the database something every second, on a connection of its own. After ten seconds without an
// answer it shuts the sockets of the calls in hand, which then fail.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "common/base/descriptor.h"

namespace wavegate::store {

class Watchdog {
 public:
  // Guards one call's connection for as long as it exists.
  class Guard {
   public:
    Guard(Watchdog& watchdog, int socket);
    ~Guard();

   private:
    Watchdog& watchdog_;
    // A duplicate, since libpq may close its own and the number be used again.
    const Descriptor socket_;
  };

  // `settings` is a libpq connection string.
  explicit Watchdog(std::string settings);

  // Asks now, and waits up to three seconds for the answer.
  absl::Status Ping();
  // OK at once, unless the database has been silent past the deadline. Then it is Ping.
  absl::Status CheckAlive();

 private:
  void Watch(const std::stop_token& stop);

  const std::string settings_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<int> sockets_;
  // Probes are numbered from 1.
  uint64_t wanted_ = 0, started_ = 0, ended_ = 0;
  absl::Status last_answer_;
  bool is_silent_ = false;
  std::jthread thread_;
};

// A libpq connection string for `url`, with timeouts on connecting and on a dead peer unless it has its own.
std::string WithTimeouts(const std::string& url);

}  // namespace wavegate::store
