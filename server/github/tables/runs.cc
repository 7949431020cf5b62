#include "server/github/tables/runs.h"

#include "server/store/scope.h"

namespace wavegate::store {

std::optional<bot::Run> CurrentRun(Session& sql, const std::string& subject) {
  sql.Query("SELECT pg_advisory_xact_lock(hashtext($1))", {subject});
  const Rows rows =
      sql.Query("SELECT encode(run, 'base64') FROM github_runs WHERE subject = $1 AND is_current FOR UPDATE",
                {subject});
  if (rows.empty()) return std::nullopt;
  return rows[0].Parse<bot::Run>(0);
}

bool SetClosed(Session& sql, const std::string& subject, bool is_closed) {
  return !sql.Query(
                 "UPDATE github_runs SET is_closed = $2 WHERE subject = $1 AND is_current AND is_closed <> "
                 "$2 RETURNING 1",
                 {subject, is_closed})
              .empty();
}

std::vector<bot::Run> OpenPullsAt(Session& sql, const std::string& repository, const std::string& commit) {
  sql.Query("SELECT pg_advisory_xact_lock(hashtext($1))", {commit});
  std::vector<bot::Run> runs;
  for (const Row& row : sql.Query(R"sql(
      SELECT encode(run, 'base64') FROM github_runs
      WHERE repository = $1 AND commit = $2 AND is_current AND NOT is_closed ORDER BY create_time)sql",
                                  {repository, commit})) {
    if (auto run = row.Parse<bot::Run>(0); run.purpose() == bot::Run::PULL_REQUEST)
      runs.push_back(std::move(run));
  }
  return runs;
}

std::vector<bot::Run> CurrentRunsAt(Session& sql, const std::string& repository, const std::string& commit) {
  std::vector<bot::Run> runs;
  for (const Row& row : sql.Query(R"sql(
      SELECT encode(run, 'base64') FROM github_runs WHERE repository = $1 AND commit = $2 AND is_current)sql",
                                  {repository, commit})) {
    runs.push_back(row.Parse<bot::Run>(0));
  }
  return runs;
}

void StartRun(Session& sql, const std::string& subject, const bot::Run& run) {
  sql.Query("UPDATE github_runs SET is_current = false WHERE subject = $1 AND is_current", {subject});
  sql.Query(R"sql(
      INSERT INTO github_runs (id, subject, repository, commit, run) VALUES ($1, $2, $3, $4, decode($5, 'base64')))sql",
            {run.id(), subject, run.repository().full_name(), run.commit(), Bytes(run.SerializeAsString())});
}

std::vector<std::string> KnownRepositories(Session& sql) {
  std::vector<std::string> names;
  for (const Row& row : sql.Query("SELECT DISTINCT repository FROM github_runs WHERE commit <> ''", {}))
    names.push_back(row.Text(0));
  return names;
}

void NoteRepository(Session& sql, const gh::Repository& repository) {
  NoteVisibility(sql, repository.full_name(), !repository.has_private_() || repository.private_());
}

void NoteRepositoriesOfStoredRuns(Session& sql) {
  // The making of a gist has no commit, and knows only the repository's name.
  for (const Row& row : sql.Query(R"sql(
      SELECT DISTINCT ON (repository) encode(run, 'base64') FROM github_runs WHERE commit <> ''
      ORDER BY repository, create_time DESC)sql",
                                  {})) {
    NoteRepository(sql, row.Parse<bot::Run>(0).repository());
  }
}

std::optional<DueRun> NextRun(Session& sql, const std::vector<std::string>& in_hand) {
  const Rows rows = sql.Query(R"sql(
      SELECT subject, encode(run, 'base64'), is_current, failures FROM github_runs
      WHERE due_time IS NOT NULL AND id <> ALL ($1::text[]) AND (NOT is_current OR due_time <= now()
        AND NOT EXISTS (SELECT FROM jobs WHERE jobs.id = ANY (awaited_jobs) AND end_time IS NULL))
      ORDER BY is_current, due_time LIMIT 1)sql",
                              {Array(in_hand)});
  if (rows.empty()) return std::nullopt;
  return DueRun{rows[0].Text(0), rows[0].Parse<bot::Run>(1), rows[0].Boolean(2), rows[0].Integer(3)};
}

bool SaveRun(Session& sql, const bot::Run& run, const std::vector<std::string>& awaited_jobs) {
  return !sql.Query(R"sql(
      UPDATE github_runs SET run = decode($2, 'base64'), awaited_jobs = $3::text[], failures = 0,
                             due_time = CASE WHEN NOT $4 THEN now() END
      WHERE id = $1 AND is_current RETURNING 1)sql",
                    {run.id(), Bytes(run.SerializeAsString()), Array(awaited_jobs),
                     run.stage() == bot::Run::ENDED})
              .empty();
}

void PostponeRun(Session& sql, const std::string& id, const Retry& retry) {
  sql.Query(R"sql(
      UPDATE github_runs SET due_time = now() + $2 * interval '1 millisecond', failures = failures + $3
      WHERE id = $1 AND due_time IS NOT NULL)sql",
            {id, retry.delay.count(), retry.is_failure});
}

void CloseRun(Session& sql, const std::string& id) {
  sql.Query("UPDATE github_runs SET due_time = NULL WHERE id = $1", {id});
}

std::vector<std::string> UnfinishedJobs(Session& sql, const std::string& owner, const std::string& prefix) {
  std::vector<std::string> ids;
  for (const Row& row :
       sql.Query("SELECT id FROM jobs WHERE owner = $1 AND end_time IS NULL AND starts_with(request_id, $2)",
                 {owner, prefix})) {
    ids.push_back(row.Text(0));
  }
  return ids;
}

void AddAttachment(Session& sql, const std::string& subject, const std::string& owner,
                   const v1::AttachJobRequest& request) {
  sql.Query(R"sql(
      INSERT INTO github_attachments VALUES (lower($1), $2, $3, $4, $5, $6)
      ON CONFLICT (subject, commit, owner, name) DO UPDATE SET baseline_job = $5, job = $6)sql",
            {subject, request.commit(), owner, request.name(), request.baseline_job_id(), request.job_id()});
}

std::vector<v1::AttachJobRequest> ListAttachments(Session& sql, const std::string& subject,
                                                  const std::string& commit) {
  std::vector<v1::AttachJobRequest> attachments;
  for (const Row& row : sql.Query(R"sql(
      SELECT name, baseline_job, job FROM github_attachments WHERE subject = lower($1) AND commit = $2
      ORDER BY name, owner)sql",
                                  {subject, commit})) {
    v1::AttachJobRequest& attachment = attachments.emplace_back();
    attachment.set_name(row.Text(0));
    attachment.set_baseline_job_id(row.Text(1));
    attachment.set_job_id(row.Text(2));
  }
  return attachments;
}

std::optional<bot::StoredFile> FindGitBlob(Session& sql, const std::string& repository,
                                           const std::string& sha) {
  const Rows rows = sql.Query(R"sql(
      WITH found AS (SELECT sha256, file FROM github_files WHERE repository = $1 AND git_sha = $2),
           touched AS (UPDATE blobs SET use_time = now()
                       WHERE sha256 IN (SELECT sha256 FROM found) AND use_time < now() - interval '1 hour')
      SELECT encode(file, 'base64') FROM found)sql",
                              {repository, sha});
  if (rows.empty()) return std::nullopt;
  return rows[0].Parse<bot::StoredFile>(0);
}

void AddGitBlob(Session& sql, const std::string& repository, const std::string& sha,
                const bot::StoredFile& file) {
  sql.Query("INSERT INTO github_files VALUES ($1, $2, $3, decode($4, 'base64')) ON CONFLICT DO NOTHING",
            {repository, sha, file.sha256(), Bytes(file.SerializeAsString())});
}

}  // namespace wavegate::store
