#include "server/store/watchdog.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace wavegate::store {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Connection = std::unique_ptr<PGconn, void (*)(PGconn*)>;

constexpr auto kProbeInterval = 1s;
constexpr auto kPingWait = 3s;
constexpr std::chrono::milliseconds kLongestSilence = 10s;

absl::Status NoAnswer() { return absl::UnavailableError("PostgreSQL does not answer"); }

absl::Status Failure(const Connection& connection) {
  return absl::UnavailableError(
      absl::StrCat("PostgreSQL: ", absl::StripAsciiWhitespace(PQerrorMessage(connection.get()))));
}

// The query is empty, so only the connection can make it fail.
absl::Status Ask(const Connection& connection) {
  if (PQsendQuery(connection.get(), "") == 0) return Failure(connection);
  while (PQisBusy(connection.get()) != 0) {
    pollfd socket = {.fd = PQsocket(connection.get()), .events = POLLIN};
    if (poll(&socket, 1, kLongestSilence.count()) == 0) return NoAnswer();
    if (PQconsumeInput(connection.get()) == 0) return Failure(connection);
  }
  while (PGresult* result = PQgetResult(connection.get())) PQclear(result);
  return PQstatus(connection.get()) == CONNECTION_OK ? absl::OkStatus() : Failure(connection);
}

absl::Status Probe(const std::string& settings, Connection& connection) {
  if (connection != nullptr) {
    absl::Status status = Ask(connection);
    if (!status.ok()) connection.reset();
    // A connection that was closed says nothing of the database as it is now.
    if (status.ok() || status == NoAnswer()) return status;
  }
  Connection fresh(PQconnectdb(settings.c_str()), PQfinish);
  if (PQstatus(fresh.get()) != CONNECTION_OK) return Failure(fresh);
  connection = std::move(fresh);
  return absl::OkStatus();
}

}  // namespace

Watchdog::Guard::Guard(Watchdog& watchdog, int socket)
    : watchdog_(watchdog), socket_(fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.sockets_.insert(socket_.number());
}

Watchdog::Guard::~Guard() {
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.sockets_.erase(socket_.number());
}

Watchdog::Watchdog(std::string settings)
    : settings_(std::move(settings)), thread_([this](const std::stop_token& stop) { Watch(stop); }) {}

absl::Status Watchdog::Ping() {
  std::unique_lock lock(mutex_);
  const uint64_t probe = wanted_ = started_ + 1;
  changed_.notify_all();
  return changed_.wait_for(lock, kPingWait, [&] { return ended_ >= probe; }) ? last_answer_ : NoAnswer();
}

absl::Status Watchdog::CheckAlive() {
  if (const std::scoped_lock lock(mutex_); !is_silent_) return absl::OkStatus();
  return Ping();
}

void Watchdog::Watch(const std::stop_token& stop) {
  Connection connection(nullptr, PQfinish);
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    ++started_;
    lock.unlock();
    const Clock::time_point start = Clock::now();
    absl::Status answer = Probe(settings_, connection);
    lock.lock();
    // A refusal is an answer: calls then fail by themselves, or still have connections that work. libpq
    // counts its timeout in whole seconds, and so may give up one early.
    is_silent_ = !answer.ok() && Clock::now() - start >= kLongestSilence - 1s;
    if (is_silent_) {
      for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
    }
    last_answer_ = std::move(answer);
    ended_ = started_;
    changed_.notify_all();
    changed_.wait_for(lock, stop, kProbeInterval, [this] { return wanted_ > started_; });
  }
}

std::string WithTimeouts(const std::string& url) {
  // Of two values for one keyword, the later holds.
  std::string settings =
      absl::StrCat("connect_timeout=", kLongestSilence / 1s,
                   " keepalives_idle=10 keepalives_interval=5 keepalives_count=4 tcp_user_timeout=30000");
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val == nullptr) continue;
    absl::StrAppend(&settings, " ", option->keyword, "='",
                    absl::StrReplaceAll(option->val, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
  }
  return settings;
}

}  // namespace wavegate::store
