#include "server/store/migrations.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace wavegate::store {
namespace {

// The files of migrations/. Never edit one: databases in use have run it.
constexpr std::array kMigrations = {
#include "migrations.inc"
};

}  // namespace

absl::Status Migrate(Database& database, absl::FunctionRef<void(Session&, int64_t)> finish) {
  return database.Transact([&](Session& sql) {
    sql.Execute(R"sql(
        SET LOCAL client_min_messages = warning;
        SET LOCAL statement_timeout = 0;
        SELECT pg_advisory_xact_lock(hashtext('wavegate migrations'));
        CREATE TABLE IF NOT EXISTS migrations (
          number integer PRIMARY KEY,
          apply_time timestamptz NOT NULL DEFAULT now()
        ))sql");
    const int64_t applied = sql.Query("SELECT max(number) FROM migrations", {})[0].Integer(0);
    if (applied > std::ssize(kMigrations)) {
      return absl::FailedPreconditionError(absl::StrCat("the database has schema ", applied,
                                                        ", but this wavegate knows only up to ",
                                                        kMigrations.size(), ": upgrade wavegate"));
    }
    for (int64_t number = applied + 1; number <= std::ssize(kMigrations); ++number) {
      sql.Execute(kMigrations[number - 1]);
      sql.Query("INSERT INTO migrations (number) VALUES ($1)", {number});
    }
    finish(sql, applied);
    return absl::OkStatus();
  });
}

}  // namespace wavegate::store
