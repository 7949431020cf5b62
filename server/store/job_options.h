// What each input of a job was checked with. This outlasts the inputs themselves.
#pragma once

#include <map>
#include <memory>

#include "server/store/database.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::store {

class JobOptions {
 public:
  JobOptions() = default;
  JobOptions(Session& sql, int64_t job);

  const v1::CheckOptions& of_job() const { return of_job_; }
  // Inputs that have the same options get the same object.
  const v1::CheckOptions& operator()(int input) const;

 private:
  v1::CheckOptions of_job_;
  std::map<int, std::shared_ptr<const v1::CheckOptions>> of_inputs_;
};

// Fails as GetReport does.
absl::StatusOr<JobOptions> GetJobOptions(Database& database, const std::string& job_id);

void KeepInputOptions(Session& sql, int64_t job, const v1::CreateJobRequest& request);
// The same for the jobs of a database from before schema 6, as far as their inputs have not expired.
void KeepOptionsOfStoredInputs(Session& sql);

}  // namespace wavegate::store
