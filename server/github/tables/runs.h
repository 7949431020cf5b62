// The bot's runs, and what they draw on. A subject has one current run, which supersedes its earlier ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/github/tables/lease.h"
#include "wavegate/v1/github.pb.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::store {

struct DueRun {
  std::string subject;
  bot::Run run;
  bool is_current = false;
  int64_t failures = 0;
};

// Locks the subject until the transaction ends.
std::optional<bot::Run> CurrentRun(Session& sql, const std::string& subject);
std::vector<bot::Run> CurrentRunsAt(Session& sql, const std::string& repository, const std::string& commit);
void StartRun(Session& sql, const std::string& subject, const bot::Run& run);

// One whose awaited jobs have ended, or that was superseded ahead of its end.
std::optional<DueRun> NextRun(Session& sql, const std::vector<std::string>& in_hand);
// False, with nothing changed, if it has been superseded. A run at the stage ENDED is not due again.
bool SaveRun(Session& sql, const bot::Run& run, const std::vector<std::string>& awaited_jobs);
void PostponeRun(Session& sql, const std::string& id, const Retry& retry);
// For one that was superseded.
void CloseRun(Session& sql, const std::string& id);

// The ids of the owner's unfinished jobs whose request ids start so.
std::vector<std::string> UnfinishedJobs(Session& sql, const std::string& owner, const std::string& prefix);

// These two ignore the case of the subject, as GitHub does that of a repository.
void AddAttachment(Session& sql, const std::string& subject, const std::string& owner,
                   const v1::AttachJobRequest& request);
// Only their names and jobs.
std::vector<v1::AttachJobRequest> ListAttachments(Session& sql, const std::string& subject,
                                                  const std::string& commit);

// Retention then leaves its blob for now.
std::optional<bot::StoredFile> FindGitBlob(Session& sql, const std::string& repository,
                                           const std::string& sha);
void AddGitBlob(Session& sql, const std::string& repository, const std::string& sha,
                const bot::StoredFile& file);

}  // namespace wavegate::store
