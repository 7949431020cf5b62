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
// Notes whether the subject's pull request is closed. Returns whether that is news.
bool SetClosed(Session& sql, const std::string& subject, bool is_closed);
// The current runs of the open pull requests with this head. Locks the commit until the transaction ends.
std::vector<bot::Run> OpenPullsAt(Session& sql, const std::string& repository, const std::string& commit);
std::vector<bot::Run> CurrentRunsAt(Session& sql, const std::string& repository, const std::string& commit);
void StartRun(Session& sql, const std::string& subject, const bot::Run& run);

// Those that have had a run.
std::vector<std::string> KnownRepositories(Session& sql);
// Notes whether it is private, which it is unless GitHub said otherwise. Call it ahead of storing its code.
void NoteRepository(Session& sql, const gh::Repository& repository);
// The same from each repository's latest run, for a database from before schema 6.
void NoteRepositoriesOfStoredRuns(Session& sql);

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
