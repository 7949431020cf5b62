-- Each owner has a cache of its own, so that nobody's upload can decide another's result.
CREATE TABLE cached_kernels (
  owner text,
  key text,
  entry bytea NOT NULL,  -- CachedKernel
  use_time timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (owner, key)
);

ALTER TABLE jobs
  ADD no_cache boolean NOT NULL DEFAULT false,
  ADD kernels_cached integer NOT NULL DEFAULT 0;
