-- A column of type bytea holds the Protobuf message that its comment names. States, roles, verdicts and
-- severities are the names of the Protobuf enums' values.

CREATE TABLE tokens (
  sha256 text PRIMARY KEY,
  name text NOT NULL UNIQUE,
  role text NOT NULL,
  from_file boolean NOT NULL,
  create_time timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE blobs (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  sha256 text UNIQUE,  -- Null while the upload is under way.
  size_bytes bigint NOT NULL DEFAULT 0,
  use_time timestamptz NOT NULL DEFAULT now()  -- When a client last sent it or asked for it.
);

CREATE TABLE blob_chunks (
  blob bigint REFERENCES blobs ON DELETE CASCADE,
  position integer,
  data bytea NOT NULL,
  PRIMARY KEY (blob, position)
);
-- Most large uploads are compressed already.
ALTER TABLE blob_chunks ALTER data SET STORAGE EXTERNAL;

CREATE TABLE jobs (
  number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id text NOT NULL UNIQUE DEFAULT gen_random_uuid(),
  owner text NOT NULL,  -- A token's name.
  request_id text,
  request_sha256 text NOT NULL,
  title text NOT NULL,
  labels jsonb NOT NULL,
  priority smallint NOT NULL,  -- Priority
  options bytea NOT NULL,  -- CheckOptions
  state text NOT NULL DEFAULT 'QUEUED',
  files integer NOT NULL,
  files_done integer NOT NULL DEFAULT 0,
  kernels integer NOT NULL DEFAULT 0,
  kernels_done integer NOT NULL DEFAULT 0,
  result_bytes bigint NOT NULL DEFAULT 0,
  error text,
  verdict text,
  summary jsonb,
  outline bytea,  -- Report, without its kernels
  expired boolean NOT NULL DEFAULT false,
  create_time timestamptz NOT NULL DEFAULT now(),
  start_time timestamptz,
  end_time timestamptz,
  UNIQUE (owner, request_id)
);
CREATE INDEX ON jobs (state, number);
CREATE INDEX ON jobs USING gin (labels jsonb_path_ops);
CREATE INDEX ON jobs (owner) WHERE end_time IS NULL;
CREATE INDEX ON jobs (end_time) WHERE NOT expired;

CREATE TABLE inputs (
  job bigint REFERENCES jobs ON DELETE CASCADE,
  position integer,
  input bytea NOT NULL,  -- Input
  PRIMARY KEY (job, position)
);

-- Keeps a blob until every job that names it has expired.
CREATE TABLE job_blobs (
  job bigint REFERENCES jobs ON DELETE CASCADE,
  blob bigint REFERENCES blobs,
  name text NOT NULL,
  PRIMARY KEY (job, blob)
);
CREATE INDEX ON job_blobs (blob);

CREATE TABLE job_log (
  job bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
  time timestamptz NOT NULL DEFAULT clock_timestamp(),
  line text NOT NULL
);
CREATE INDEX ON job_log (job);

-- The queue. A job's tasks are deleted when it ends.
CREATE TABLE tasks (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  job bigint NOT NULL,
  input integer NOT NULL,
  kernel_begin integer NOT NULL,
  kernel_end integer NOT NULL,
  owner text NOT NULL,  -- This and the priority are the job's.
  priority smallint NOT NULL,
  turn bigint NOT NULL,
  opens_job boolean NOT NULL,
  state text NOT NULL DEFAULT 'QUEUED',  -- Then LEASED, then DONE.
  fence integer NOT NULL DEFAULT 0,
  failures integer NOT NULL DEFAULT 0,
  worker text,
  kernels_done integer NOT NULL DEFAULT 0,
  lease_end_time timestamptz,
  result bytea,  -- TaskResult
  create_time timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (job, input) REFERENCES inputs ON DELETE CASCADE,
  UNIQUE (job, input, kernel_begin)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX ON tasks (priority DESC, turn, opens_job DESC, id) WHERE state = 'QUEUED';
CREATE INDEX ON tasks (job, turn) WHERE state = 'QUEUED';
CREATE INDEX ON tasks (owner, priority, turn) WHERE state = 'QUEUED' AND opens_job;
CREATE INDEX ON tasks (job) WHERE state = 'LEASED';

-- The three tables below are the history, which never expires.

-- Names run to hundreds of characters, so each is kept once.
CREATE TABLE kernels (
  id uuid PRIMARY KEY,  -- From a hash of the other two.
  name text NOT NULL,
  arch text NOT NULL
);

CREATE TABLE kernel_results (
  job bigint REFERENCES jobs ON DELETE CASCADE,
  position integer,  -- In the whole report.
  input integer NOT NULL,
  kernel uuid NOT NULL REFERENCES kernels,
  code_sha256 text NOT NULL,
  verdict text NOT NULL,
  solutions bigint[] NOT NULL,  -- Those that were replayed.
  size_bytes bigint NOT NULL,  -- Of the report with its findings.
  report bytea NOT NULL,  -- KernelReport, without its findings
  PRIMARY KEY (job, position)
);
CREATE INDEX ON kernel_results (kernel, job);
CREATE INDEX ON kernel_results USING hash (code_sha256);

CREATE TABLE findings (
  job bigint,
  position integer,  -- In the whole report.
  kernel_position integer NOT NULL,
  fingerprint text NOT NULL,
  kind text NOT NULL,
  severity text NOT NULL,
  suppressed boolean NOT NULL,
  finding bytea NOT NULL,  -- Finding
  PRIMARY KEY (job, position),
  FOREIGN KEY (job, kernel_position) REFERENCES kernel_results ON DELETE CASCADE
);
CREATE INDEX ON findings (job, kernel_position);
