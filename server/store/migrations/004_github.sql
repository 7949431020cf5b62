-- The GitHub bot. Messages are those of github_state.proto.

-- Any server takes webhooks, and the one that holds this lease does the rest.
CREATE TABLE github_lease (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  holder text NOT NULL,
  end_time timestamptz NOT NULL
);

-- Where deliveries are listed, as a path of GitHub's API.
CREATE TABLE github_hooks (
  path text PRIMARY KEY,
  repository text NOT NULL,
  read_time timestamptz NOT NULL DEFAULT now()  -- Every earlier delivery has been seen.
);

CREATE TABLE github_deliveries (
  number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id text NOT NULL UNIQUE,
  event bytea NOT NULL,  -- Event
  failures integer NOT NULL DEFAULT 0,
  due_time timestamptz,  -- Null once it is dealt with.
  create_time timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON github_deliveries (number) WHERE due_time IS NOT NULL;

-- A subject is a pull request, a pushed commit or a gist. It has one current run.
CREATE TABLE github_runs (
  id text PRIMARY KEY,
  subject text NOT NULL,
  repository text NOT NULL,
  commit text NOT NULL,
  is_current boolean NOT NULL DEFAULT true,
  run bytea NOT NULL,  -- Run
  awaited_jobs text[] NOT NULL DEFAULT '{}',
  failures integer NOT NULL DEFAULT 0,
  due_time timestamptz DEFAULT now(),  -- Null once it has ended.
  create_time timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON github_runs (subject) WHERE is_current;
CREATE INDEX ON github_runs (repository, commit) WHERE is_current;
CREATE INDEX ON github_runs (due_time) WHERE due_time IS NOT NULL;

-- The outbox. A subject's posts are sent in order.
CREATE TABLE github_posts (
  number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  subject text NOT NULL,
  key text UNIQUE,  -- A gist's, so that it is made once.
  run text,  -- If set, it is dropped once that run is not current.
  post bytea NOT NULL,  -- Post, emptied once it is dealt with
  failures integer NOT NULL DEFAULT 0,
  due_time timestamptz DEFAULT now(),  -- Null once it is dealt with.
  url text,  -- A gist's.
  error text,
  create_time timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON github_posts (subject, number) WHERE due_time IS NOT NULL;

-- Rate limits that were hit, which outlast the server that hit them.
CREATE TABLE github_pauses (
  credential text PRIMARY KEY,  -- A name, such as "installation 12".
  end_time timestamptz NOT NULL,
  strikes integer NOT NULL
);

CREATE TABLE github_attachments (
  subject text,
  commit text,
  owner text,  -- A token's name.
  name text,
  baseline_job text NOT NULL,
  job text NOT NULL,
  create_time timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (subject, commit, owner, name)
);

-- Git blobs that need no second download.
CREATE TABLE github_files (
  repository text,
  git_sha text,
  sha256 text NOT NULL REFERENCES blobs (sha256) ON DELETE CASCADE,
  file bytea NOT NULL,  -- StoredFile
  PRIMARY KEY (repository, git_sha)
);
CREATE INDEX ON github_files (sha256);
