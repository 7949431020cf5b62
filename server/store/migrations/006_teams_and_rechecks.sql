-- Tokens for some repositories, and a history that knows what each run checked. server/daemon/upgrade.cc fills in
-- what SQL cannot work out.

-- Names of repositories are in lower case in the next three places.
ALTER TABLE tokens ADD repositories text[] NOT NULL DEFAULT '{}';

-- As the GitHub bot last saw them.
CREATE TABLE private_repositories (name text PRIMARY KEY);

-- Whose jobs have had a kernel. Its name is shown only to them.
CREATE TABLE kernel_repositories (
  kernel uuid,
  repository text,
  PRIMARY KEY (kernel, repository)
);
INSERT INTO kernel_repositories
  SELECT DISTINCT kernel, lower(coalesce(labels ->> 'repository', ''))
  FROM kernel_results JOIN jobs ON number = job WHERE owner <> '(listings)';

-- Who has shown that they hold a blob's bytes. Knowing its hash is not enough.
CREATE TABLE uploads (
  blob bigint REFERENCES blobs ON DELETE CASCADE,
  token text REFERENCES tokens (name) ON DELETE CASCADE ON UPDATE CASCADE,
  PRIMARY KEY (blob, token)
);

-- They name no repository. They are made again when they are needed.
DELETE FROM jobs WHERE owner = '(listings)';

-- The options of inputs that have their own. Unlike the inputs they never expire, since the history needs them.
CREATE TABLE input_options (
  job bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
  inputs integer[] NOT NULL,
  options bytea NOT NULL  -- CheckOptions
);
CREATE INDEX ON input_options (job);

-- Until then, the task is kept from the workers that could not run it through a fault of their own.
ALTER TABLE tasks ADD unfit_workers text[], ADD unfit_end_time timestamptz;

ALTER TABLE github_runs ADD is_closed boolean NOT NULL DEFAULT false;  -- Its pull request is.

-- For a rerun: the number and the time of the job that was run first, which may since have been deleted.
ALTER TABLE jobs DROP recorded, ADD original_job bigint, ADD original_time timestamptz;

-- Reruns were not marked. Take for one a job without a commit that repeats an earlier one without the cache,
-- unless it brought a hazard back.
UPDATE jobs SET original_job = first_number, original_time = first_time FROM (
  SELECT number, min(number) OVER alike AS first_number, min(create_time) OVER alike AS first_time
  FROM jobs JOIN job_versions ON job = number JOIN commits ON commits.id = commit_id WHERE sha IS NULL
  WINDOW alike AS (PARTITION BY labels, title, options, sha256(versions))) AS firsts
WHERE jobs.number = firsts.number AND first_number < jobs.number AND no_cache
  AND jobs.number NOT IN (SELECT first_job FROM hazards);

-- A commit's place is now worked out from all its jobs, and may change. Its first two numbers, the order and the
-- time, are called its moment. The third only sorts the commits of one moment for display.
ALTER TABLE commits
  ADD commit_order bigint,  -- The label, if a job has it.
  ADD only_job bigint;  -- With its reruns. Tells a commit that has no hash from the others.
UPDATE commits SET only_job = (SELECT min(number) FROM jobs WHERE commit_id = commits.id) WHERE sha IS NULL;
CREATE UNIQUE INDEX ON commits (branch, only_job);
CREATE INDEX ON commits (branch, commit_order) WHERE commit_order IS NOT NULL;
CREATE INDEX ON commits (branch, time) WHERE commit_order IS NULL;

TRUNCATE branch_kernels, hazards, hazard_groups;

-- The verdict is now HAZARD while a hazard is open, and null once the kernel has been removed.
ALTER TABLE branch_kernels
  ALTER verdict DROP NOT NULL,
  ADD run_verdict text NOT NULL;  -- The worst at its latest moment.

-- A kernel's open hazards after each moment that changed them. A job is worked in from the state before it, and
-- only until the states agree again.
CREATE TABLE hazard_states (
  branch bigint,
  kernel uuid,
  moment bigint[],
  state bytea NOT NULL,  -- ledger.State
  PRIMARY KEY (branch, kernel, moment)
);

ALTER TABLE hazards ALTER state DROP EXPRESSION;
ALTER TABLE hazards
  DROP by_static, DROP replays, DROP other_files,
  ADD removed_commit bigint,
  ADD first_moment bigint[] NOT NULL,
  ADD end_moment bigint[] NOT NULL;  -- Later than any commit's while it is neither fixed nor removed.
CREATE INDEX ON hazards (branch, end_moment);

CREATE FUNCTION hazard_state(fixed_commit bigint, removed_commit bigint, suppressed boolean, triage text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN fixed_commit IS NOT NULL THEN 'FIXED'
              WHEN removed_commit IS NOT NULL OR suppressed OR triage IN ('ACCEPTED', 'FALSE_POSITIVE') THEN 'DISMISSED'
              ELSE 'OPEN' END
$$;

-- The views are replaced and not dropped, which keeps their grants.

CREATE OR REPLACE VIEW history_kernels AS
SELECT repository, branches.name AS branch, kernel AS kernel_id, kernels.name AS kernel, target, arch,
       coalesce(latest.verdict, run_verdict) AS verdict, jobs.id AS job_id, latest.verdict IS NULL AS removed
FROM branches JOIN branch_kernels AS latest ON branch = branches.id
     LEFT JOIN kernels ON kernels.id = kernel LEFT JOIN jobs ON number = job;

CREATE OR REPLACE VIEW history_hazards AS
SELECT repository, branches.name AS branch, kernel AS kernel_id, kernels.name AS kernel, target, arch, kind,
       fingerprint, hazards.state, triage, suppressed, message, jobs.id AS job_id,
       first_time, first.sha AS first_commit, first.author AS first_author, first.pull_request AS first_pull_request,
       fixed_time, fix.sha AS fixed_commit, fix.author AS fixed_author, fix.pull_request AS fixed_pull_request,
       removed_commit IS NOT NULL AS removed
FROM branches JOIN hazards ON hazards.branch = branches.id LEFT JOIN kernels ON kernels.id = kernel
     LEFT JOIN jobs ON number = CASE WHEN fixed_commit IS NULL THEN last_job ELSE first_job END
     LEFT JOIN commits AS first ON first.id = first_commit LEFT JOIN commits AS fix ON fix.id = fixed_commit;
