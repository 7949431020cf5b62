#include "server/store/job_options.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "server/store/jobs.h"

namespace wavegate::store {

JobOptions::JobOptions(Session& sql, int64_t job)
    : of_job_(sql.Query("SELECT encode(options, 'base64') FROM jobs WHERE number = $1", {job})
                  .at(0)
                  .Parse<v1::CheckOptions>(0)) {
  std::shared_ptr<const v1::CheckOptions> options;
  for (const Row& row : sql.Query(R"sql(
      SELECT input, CASE WHEN nth = 1 THEN encode(options, 'base64') END, nth = 1
      FROM input_options, unnest(inputs) WITH ORDINALITY AS list (input, nth) WHERE job = $1 ORDER BY inputs[1], nth)sql",
                                  {job})) {
    if (row.Boolean(2)) options = std::make_shared<v1::CheckOptions>(row.Parse<v1::CheckOptions>(1));
    of_inputs_[static_cast<int>(row.Integer(0))] = options;
  }
}

const v1::CheckOptions& JobOptions::operator()(int input) const {
  const auto own = of_inputs_.find(input);
  return own == of_inputs_.end() ? of_job_ : *own->second;
}

absl::StatusOr<JobOptions> GetJobOptions(Database& database, const std::string& job_id) {
  return database.Transact<JobOptions>([&](Session& sql) -> absl::StatusOr<JobOptions> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, job_id));
    return JobOptions(sql, job);
  });
}

void KeepInputOptions(Session& sql, int64_t job, const v1::CreateJobRequest& request) {
  std::map<std::string, std::vector<int>> inputs;
  for (int i = 0; i < request.inputs_size(); ++i) {
    if (request.inputs(i).has_options()) inputs[request.inputs(i).options().SerializeAsString()].push_back(i);
  }
  Batch batch(sql, R"sql(
      INSERT INTO input_options SELECT $1, inputs::integer[], decode(options, 'base64')
      FROM unnest($2::text[], $3::text[]) AS list (inputs, options))sql",
              {job});
  for (const auto& [options, indices] : inputs)
    batch.Add({absl::StrCat("{", absl::StrJoin(indices, ","), "}"), Bytes(options)});
  batch.Flush();
}

void KeepOptionsOfStoredInputs(Session& sql) {
  for (const Row& job : sql.Query("SELECT number FROM jobs WHERE NOT expired", {})) {
    v1::CreateJobRequest request;
    LoadInputs(sql, job.Integer(0), request);
    KeepInputOptions(sql, job.Integer(0), request);
  }
}

}  // namespace wavegate::store
