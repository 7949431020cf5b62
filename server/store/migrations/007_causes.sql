-- Findings have causes, and a hazard outlives its fingerprint. server/daemon/upgrade.cc works the history out again.

ALTER TABLE findings ADD cause text;  -- Null in the jobs of release 0.1.

ALTER TABLE triage
  ADD cause text NOT NULL DEFAULT '',  -- In place of the fingerprint, which is then empty.
  -- The Finding that was decided on, and its kernel. The decision follows it there when its fingerprint changes.
  ADD finding bytea,
  ADD finding_kernel uuid;
CREATE INDEX ON triage (cause, id) WHERE cause <> '';

-- The column fingerprint now holds the latest one until the hazard is fixed, and then the first.
TRUNCATE branch_kernels, hazard_states, hazards, hazard_groups;
ALTER TABLE hazards
  ADD ledger_key text NOT NULL,  -- ledger.OpenHazard.fingerprint
  ADD aliases text[] NOT NULL,  -- Every fingerprint that it has had.
  ADD cause text NOT NULL;
