-- What a comparison needs of a job, in one value. Joining two libraries' results is too slow for a page.

-- 32 bytes for each distinct result, in order: the kernel's id, the first letter of its verdict, and a digest of
-- its code.
CREATE FUNCTION pack_versions(bigint) RETURNS bytea LANGUAGE sql STABLE AS $$
  SELECT string_agg(DISTINCT version, '' ORDER BY version) FROM kernel_results, LATERAL (
    SELECT uuid_send(kernel) || convert_to(left(verdict, 1), 'UTF8')
           || substr(sha256(convert_to(code_sha256, 'UTF8')), 1, 15) AS version) AS packed
  WHERE job = $1
$$;

-- A server that has yet to be upgraded adds no row, so its jobs are packed when they are compared.
CREATE TABLE job_versions (
  job bigint PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  versions bytea NOT NULL
);
-- Hashes do not compress.
ALTER TABLE job_versions ALTER versions SET STORAGE EXTERNAL;
INSERT INTO job_versions SELECT number, coalesce(pack_versions(number), '') FROM jobs WHERE outline IS NOT NULL;

-- It served the join.
DROP INDEX kernel_results_job_kernel_code_sha256_verdict_idx;
