#include "server/store/database.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <pqxx/pqxx>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/status_macros.h"
#include "server/store/watchdog.h"

namespace wavegate::store {
namespace {

constexpr int kMaxConnections = 12;
constexpr int kListenPollMicroseconds = 200'000;
constexpr size_t kBatchBytes = 1 << 20;
// A server that has frozen or lost its network would otherwise keep its rows locked.
constexpr char kSessionSettings[] =
    "SET idle_in_transaction_session_timeout = '60s'; SET statement_timeout = '5min'; SET jit = off";
constexpr std::chrono::seconds kLongestWaitForTurn(30);

// libpq would silently cut such a value short.
struct NulInText : std::exception {};

pqxx::result Run(pqxx::transaction_base& transaction, const std::string& sql,
                 const std::vector<std::optional<std::string>>& values) {
#if PQXX_VERSION_MAJOR >= 8 || (PQXX_VERSION_MAJOR == 7 && PQXX_VERSION_MINOR >= 10)
  pqxx::params parameters;
  for (const auto& value : values) parameters.append(value);
  return transaction.exec(sql, parameters);
#else
  return transaction.exec_params(sql, pqxx::prepare::make_dynamic_params(values));
#endif
}

class PqxxSession final : public Session {
 public:
  explicit PqxxSession(pqxx::transaction_base& transaction) : transaction_(transaction) {}

  Rows Query(const std::string& sql, const std::vector<Parameter>& parameters) override {
    std::vector<std::optional<std::string>> values;
    for (const Parameter& parameter : parameters) {
      if (parameter.text && absl::StrContains(*parameter.text, '\0')) throw NulInText();
      values.push_back(parameter.text);
    }
    const pqxx::result result = Run(transaction_, sql, values);
    Rows rows;
    for (const auto& row : result) {
      std::vector<std::string> columns;
      for (const auto& field : row) columns.emplace_back(field.c_str(), field.size());
      rows.emplace_back(std::move(columns));
    }
    return rows;
  }

  void Execute(const std::string& sql) override { transaction_.exec(sql); }

 private:
  pqxx::transaction_base& transaction_;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// libpqxx 6 would reconnect by itself, to a socket that the watchdog does not know.
void ForbidReconnecting([[maybe_unused]] pqxx::connection& connection) {
#if PQXX_VERSION_MAJOR < 7
  connection.inhibit_reactivation(true);
#endif
}

// Its replacement came with libpqxx 7.10.
class Receiver final : public pqxx::notification_receiver {
 public:
  Receiver(pqxx::connection& connection, const std::string& channel,
           absl::FunctionRef<void(const std::string&)> notify)
      : notification_receiver(connection, channel), notify_(notify) {}

  void operator()(const std::string& payload, int /*process*/) override { notify_(payload); }

 private:
  absl::FunctionRef<void(const std::string&)> notify_;
};
#pragma GCC diagnostic pop

// Whether the SQLSTATE blames the connection, a conflict, resources or a shutdown, and not the statement.
bool IsTransient(const std::string& state) {
  const std::string group = state.substr(0, 2);
  return group.empty() || group == "08" || group == "40" || group == "53" || group == "57";
}

absl::Status CatchErrors(absl::FunctionRef<absl::Status()> action) {
  const auto describe = [](const std::exception& error) {
    return absl::StrCat("PostgreSQL: ", absl::StripAsciiWhitespace(error.what()));
  };
  try {
    return action();
  } catch (const NulInText&) {
    return absl::InvalidArgumentError("names, ids and labels cannot contain a NUL character");
  } catch (const pqxx::sql_error& error) {
    return IsTransient(std::string(error.sqlstate())) ? absl::UnavailableError(describe(error))
                                                      : absl::InternalError(describe(error));
  } catch (const pqxx::failure& error) {
    return absl::UnavailableError(describe(error));
  } catch (const std::exception& error) {
    return absl::InternalError(describe(error));
  }
}

// PostgreSQL says nothing on an idle connection, except that it is closing it.
bool WasClosedByPeer(const pqxx::connection& connection) {
  pollfd socket = {.fd = connection.sock(), .events = POLLIN};
  return socket.fd < 0 || poll(&socket, 1, 0) != 0;
}

}  // namespace

Parameter Bytes(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

Parameter Array(const std::vector<std::string>& elements) {
  const auto quote = [](std::string* out, const std::string& element) {
    absl::StrAppend(out, "\"", absl::StrReplaceAll(element, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
  };
  return absl::StrCat("{", absl::StrJoin(elements, ",", quote), "}");
}

std::string WithoutNul(std::string text) {
  std::ranges::replace(text, '\0', ' ');
  return text;
}

absl::Status CheckUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  bool valid = options != nullptr;
  // An @ or a / in a password sends the rest of it to these, which libpq's errors quote.
  for (const PQconninfoOption* option = options.get(); valid && option->keyword != nullptr; ++option) {
    const std::string_view key = option->keyword;
    const bool is_quoted = key == "host" || key == "port" || key == "dbname";
    valid = !is_quoted || option->val == nullptr || !absl::StrContains(option->val, '@');
  }
  if (valid) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the database must be a URL such as postgresql://USER:PASSWORD@HOST/NAME, with any @, / or % in the "
      "password percent-encoded");
}

void Batch::Add(const std::vector<Parameter>& row) {
  columns_.resize(row.size());
  for (size_t i = 0; i < row.size(); ++i) {
    bytes_ += columns_[i].emplace_back(WithoutNul(row[i].text.value_or(""))).size();
  }
  if (bytes_ > kBatchBytes) Flush();
}

void Batch::Flush() {
  if (columns_.empty()) return;
  std::vector<Parameter> parameters = constants_;
  for (const std::vector<std::string>& column : std::exchange(columns_, {}))
    parameters.push_back(Array(column));
  bytes_ = 0;
  sql_.Query(statement_, parameters);
}

int64_t Row::Integer(size_t column) const { return Text(column).empty() ? 0 : std::stoll(Text(column)); }

std::string Row::Bytes(size_t column) const {
  std::string bytes;
  if (!absl::Base64Unescape(Text(column), &bytes)) throw std::logic_error("a column is not in base64");
  return bytes;
}

class Database::Pool {
 public:
  explicit Pool(const std::string& url) : settings_(WithTimeouts(url)), watchdog_(settings_) {}

  Watchdog& watchdog() { return watchdog_; }

  std::unique_ptr<pqxx::connection> Connect() {
    auto connection = std::make_unique<pqxx::connection>(settings_);
    ForbidReconnecting(*connection);
    const Watchdog::Guard guard(watchdog_, connection->sock());
    pqxx::nontransaction(*connection).exec(kSessionSettings);
    return connection;
  }

  // A connection on which `action` throws is not used again.
  absl::Status WithConnection(absl::FunctionRef<absl::Status(pqxx::connection&)> action) {
    WAVEGATE_RETURN_IF_ERROR(watchdog_.CheckAlive());
    WAVEGATE_RETURN_IF_ERROR(WaitForTurn());
    const absl::Cleanup end_turn = [this] {
      const std::scoped_lock lock(mutex_);
      --in_use_;
      turn_ended_.notify_one();
    };
    WAVEGATE_RETURN_IF_ERROR(watchdog_.CheckAlive());  // It may have fallen silent meanwhile.
    return CatchErrors([&] {
      std::unique_ptr<pqxx::connection> connection = TakeIdle();
      if (connection == nullptr) connection = Connect();
      const Watchdog::Guard guard(watchdog_, connection->sock());
      absl::Status status = action(*connection);
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(connection));
      return status;
    });
  }

 private:
  absl::Status WaitForTurn() {
    std::unique_lock lock(mutex_);
    if (!turn_ended_.wait_for(lock, kLongestWaitForTurn, [this] { return in_use_ < kMaxConnections; }))
      return absl::UnavailableError("every connection to PostgreSQL is busy");
    ++in_use_;
    return absl::OkStatus();
  }

  std::unique_ptr<pqxx::connection> TakeIdle() {
    const std::scoped_lock lock(mutex_);
    while (!idle_.empty()) {
      std::unique_ptr<pqxx::connection> connection = std::move(idle_.back());
      idle_.pop_back();
      if (!WasClosedByPeer(*connection)) return connection;
    }
    return nullptr;
  }

  const std::string settings_;
  Watchdog watchdog_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int in_use_ = 0;
  std::vector<std::unique_ptr<pqxx::connection>> idle_;
};

Database::Database(const std::string& url, std::string folder)
    : pool_(std::make_unique<Pool>(url)), folder_(std::move(folder)) {}
Database::~Database() = default;

absl::Status Database::Ping() { return pool_->watchdog().Ping(); }

absl::Status Database::Transact(absl::FunctionRef<absl::Status(Session&)> body) {
  return pool_->WithConnection([&](pqxx::connection& connection) {
    pqxx::work transaction(connection);
    PqxxSession session(transaction);
    absl::Status status = body(session);
    if (status.ok()) transaction.commit();
    return status;
  });
}

absl::StatusOr<Rows> Database::Query(const std::string& sql, const std::vector<Parameter>& parameters) {
  Rows rows;
  absl::Status status = pool_->WithConnection([&](pqxx::connection& connection) {
    pqxx::nontransaction autocommit(connection);
    rows = PqxxSession(autocommit).Query(sql, parameters);
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return rows;
}

absl::Status Database::Listen(const std::string& channel, absl::FunctionRef<void(const std::string&)> notify,
                              absl::FunctionRef<bool()> keep_listening) {
  return CatchErrors([&] {
    const std::unique_ptr<pqxx::connection> connection = pool_->Connect();
    const Watchdog::Guard guard(pool_->watchdog(), connection->sock());
    const Receiver receiver(*connection, channel, notify);
    notify("");
    while (keep_listening()) {
      connection->await_notification(0, kListenPollMicroseconds);
      if (connection->sock() < 0) return absl::UnavailableError("PostgreSQL closed the connection");
    }
    return absl::OkStatus();
  });
}

}  // namespace wavegate::store
