#include "server/store/roster.h"

#include "common/base/status_macros.h"
#include "server/store/json_row.h"

namespace wavegate::store {

absl::Status NoteWorker(Database& database, const std::string& name) {
  constexpr char kNote[] =
      "INSERT INTO workers VALUES (left($1, 200), now()) ON CONFLICT (name) DO UPDATE SET ask_time = now()";
  return database.Query(kNote, {name}).status();
}

absl::StatusOr<v1::QueueState> ListWorkers(Database& database, const Caller& caller) {
  const std::string list = absl::StrCat(R"sql(
      SELECT jsonb_build_object('workers', ARRAY(
        SELECT jsonb_build_object('name', name, 'job_id', id, 'job_title', title)
        FROM (SELECT name FROM workers WHERE ask_time > now() - interval '1 minute') AS asking
             FULL JOIN (SELECT left(worker, 200) AS name, jobs.id, title
                        FROM tasks LEFT JOIN jobs ON number = job AND )sql",
                                        JobInScope("$1"), R"sql(
                        WHERE tasks.state = 'LEASED') AS busy USING (name)
        ORDER BY name)))sql");
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, database.Query(list, {ScopeOf(caller)}));
  return FromJson<v1::QueueState>(rows[0]);
}

}  // namespace wavegate::store
