-- Branches and their hazards, triage, and what else the dashboard needs. docs/history.md gives the rules.

CREATE TABLE branches (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  repository text NOT NULL,
  name text NOT NULL,
  update_time timestamptz NOT NULL DEFAULT now(),
  UNIQUE (repository, name)
);

CREATE TABLE commits (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  branch bigint NOT NULL REFERENCES branches ON DELETE CASCADE,
  sha text,  -- Null makes the job a commit of its own.
  -- Sorts a branch and never changes: the label commit_order, the time in microseconds, its first job's number.
  place bigint[] NOT NULL,
  time timestamptz NOT NULL,
  author text NOT NULL,
  pull_request text NOT NULL,
  repository_url text NOT NULL,
  UNIQUE (branch, sha)
);
CREATE INDEX ON commits (branch, place);

ALTER TABLE jobs
  ADD commit_id bigint REFERENCES commits ON DELETE SET NULL,
  ADD recorded boolean NOT NULL DEFAULT false;  -- Whether it has been considered for a branch's history.
CREATE INDEX ON jobs (commit_id);
CREATE INDEX ON jobs (number) WHERE NOT recorded AND outline IS NOT NULL;

-- The next three tables follow from the results. They have no foreign keys, since a sweep rewrites them whole.

-- Each kernel's latest result on a branch.
CREATE TABLE branch_kernels (
  branch bigint,
  kernel uuid,
  target text NOT NULL,
  verdict text NOT NULL,
  place bigint[] NOT NULL,  -- The commit's.
  job bigint NOT NULL,
  position integer NOT NULL,
  first_place bigint[] NOT NULL,  -- That of its first result.
  name_number bigint NOT NULL,  -- In kernel_names.
  PRIMARY KEY (kernel, branch)
);
CREATE INDEX ON branch_kernels (branch, target, verdict);
CREATE INDEX ON branch_kernels (branch, verdict, name_number);

CREATE TABLE hazards (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  branch bigint NOT NULL,
  kernel uuid NOT NULL,
  fingerprint text NOT NULL,
  target text NOT NULL,
  kind text NOT NULL,
  message text NOT NULL,
  first_commit bigint NOT NULL,
  first_job bigint NOT NULL,
  first_time timestamptz NOT NULL,
  last_job bigint NOT NULL,
  fixed_commit bigint,
  fixed_job bigint,
  fixed_time timestamptz,
  suppressed boolean NOT NULL,  -- By the job's options, when last seen.
  triage text NOT NULL,
  state text NOT NULL GENERATED ALWAYS AS (CASE
      WHEN fixed_commit IS NOT NULL THEN 'FIXED'
      WHEN suppressed OR triage IN ('ACCEPTED', 'FALSE_POSITIVE') THEN 'DISMISSED' ELSE 'OPEN' END) STORED,
  -- What it takes to check it again; see hazard_ledger.h. The lists have an item on each line.
  by_static boolean NOT NULL,
  replays text NOT NULL,
  other_files text NOT NULL
);
CREATE INDEX ON hazards (kernel, branch);
CREATE INDEX ON hazards (fingerprint);
CREATE INDEX ON hazards (branch, first_time, id);
CREATE INDEX ON hazards (branch, fixed_time, id) WHERE fixed_time IS NOT NULL;

-- One missing wait can give a kernel dozens of hazards, so pages read these counts of the ones that are alike.
CREATE TABLE hazard_groups (
  id bigint NOT NULL,  -- One of the hazards.
  alike integer NOT NULL,
  branch bigint NOT NULL,
  kernel uuid NOT NULL,
  target text NOT NULL,
  kind text NOT NULL,
  state text NOT NULL,
  first_commit bigint NOT NULL,
  first_time timestamptz NOT NULL,
  fixed_commit bigint,
  fixed_time timestamptz
);
CREATE INDEX ON hazard_groups (kernel, branch);
CREATE INDEX ON hazard_groups (branch, first_time, id);
CREATE INDEX ON hazard_groups (branch, fixed_time, id) WHERE fixed_time IS NOT NULL;

-- Rows are only added.
CREATE TABLE triage (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  repository text NOT NULL,
  kernel_id uuid,  -- Null covers every kernel.
  fingerprint text NOT NULL,
  state text NOT NULL,
  reason text NOT NULL,
  author text NOT NULL,
  create_time timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON triage (fingerprint, id);

-- Searching scans these, which is quicker than an index would be on names that share nearly every trigram.
CREATE TABLE kernel_names (
  number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  kernel uuid NOT NULL UNIQUE,
  target text NOT NULL,
  lower_name text COLLATE "C" NOT NULL
);
CREATE INDEX ON kernel_names (target, number);
INSERT INTO kernel_names (kernel, target, lower_name)
  SELECT id, split_part(arch, ':', 1), lower(name) FROM kernels ORDER BY name DESC;
CREATE FUNCTION index_kernel_names() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO kernel_names (kernel, target, lower_name)
    SELECT id, split_part(arch, ':', 1), lower(name) FROM added ORDER BY name DESC;
  RETURN NULL;
END $$;
CREATE TRIGGER index_names AFTER INSERT ON kernels REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION index_kernel_names();

CREATE INDEX ON kernels USING hash (name);
CREATE INDEX ON kernel_results (job, verdict, position) INCLUDE (kernel);
CREATE INDEX ON kernel_results (job, kernel, code_sha256, verdict);
CREATE INDEX ON kernel_results (left(code_sha256, 8));
CREATE INDEX ON kernel_results USING gin (solutions) WHERE solutions <> '{}';
CREATE INDEX ON findings (job, fingerprint);

-- A browser's stand-in for a token, or a code that can be exchanged for one.
CREATE TABLE sessions (
  sha256 text PRIMARY KEY,
  token text NOT NULL REFERENCES tokens ON DELETE CASCADE,
  is_code boolean NOT NULL,
  expire_time timestamptz NOT NULL
);

CREATE UNLOGGED TABLE workers (
  name text PRIMARY KEY,
  ask_time timestamptz NOT NULL  -- When it last asked for a task.
);

-- The views are a public interface: later migrations may add columns to them, and change nothing else.

CREATE VIEW history_jobs AS
SELECT id AS job_id, title, owner, state, verdict, labels ->> 'repository' AS repository,
       labels ->> 'branch' AS branch, labels ->> 'commit' AS commit, labels ->> 'pull_request' AS pull_request,
       kernels, (summary ->> 'errors')::bigint AS errors, (summary ->> 'inconclusive')::bigint AS inconclusive,
       create_time, start_time, end_time
FROM jobs WHERE owner <> '(listings)';

CREATE VIEW history_results AS
SELECT repository, branches.name AS branch, sha AS commit, time AS commit_time, author, pull_request,
       kernel AS kernel_id, kernels.name AS kernel, split_part(arch, ':', 1) AS target, arch, results.verdict,
       code_sha256, jobs.id AS job_id
FROM branches JOIN commits ON branch = branches.id JOIN jobs ON commit_id = commits.id
     JOIN kernel_results AS results ON job = number JOIN kernels ON kernels.id = kernel;

CREATE VIEW history_kernels AS
SELECT repository, branches.name AS branch, kernel AS kernel_id, kernels.name AS kernel, target, arch,
       latest.verdict, jobs.id AS job_id
FROM branches JOIN branch_kernels AS latest ON branch = branches.id
     LEFT JOIN kernels ON kernels.id = kernel LEFT JOIN jobs ON number = job;

CREATE VIEW history_hazards AS
SELECT repository, branches.name AS branch, kernel AS kernel_id, kernels.name AS kernel, target, arch, kind,
       fingerprint, hazards.state, triage, suppressed, message, jobs.id AS job_id,
       first_time, first.sha AS first_commit, first.author AS first_author, first.pull_request AS first_pull_request,
       fixed_time, fix.sha AS fixed_commit, fix.author AS fixed_author, fix.pull_request AS fixed_pull_request
FROM branches JOIN hazards ON hazards.branch = branches.id LEFT JOIN kernels ON kernels.id = kernel
     LEFT JOIN jobs ON number = CASE WHEN fixed_commit IS NULL THEN last_job ELSE first_job END
     LEFT JOIN commits AS first ON first.id = first_commit LEFT JOIN commits AS fix ON fix.id = fixed_commit;

CREATE VIEW history_days AS
WITH steps AS (
  SELECT branch, target, kind, (step.time AT TIME ZONE 'UTC')::date AS day,
         sum(alike * is_start) AS introduced, sum(alike * (1 - is_start)) AS fixed
  FROM hazard_groups, LATERAL (VALUES (first_time, 1), (fixed_time, 0)) AS step (time, is_start)
  WHERE step.time IS NOT NULL AND state <> 'DISMISSED' GROUP BY 1, 2, 3, 4
), days AS (
  SELECT branch, target, kind, min(day) + generate_series(0, (now() AT TIME ZONE 'UTC')::date - min(day)) AS day
  FROM steps GROUP BY 1, 2, 3
)
SELECT repository, name AS branch, target, kind, day::timestamp AT TIME ZONE 'UTC' AS day,
       coalesce(introduced, 0) AS introduced, coalesce(fixed, 0) AS fixed,
       (sum(introduced - fixed) OVER (PARTITION BY branch, target, kind ORDER BY day))::bigint AS open
FROM days LEFT JOIN steps USING (branch, target, kind, day) JOIN branches ON id = branch;
