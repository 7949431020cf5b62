#include "server/store/cache.h"

#include <map>

namespace wavegate::store {
namespace {

// A task recalls hundreds at once.
constexpr size_t kMostEntryBytes = 1 << 20;
constexpr size_t kMostKeyBytes = 64;

}  // namespace

void CacheKernels(Session& sql, const std::string& owner, const v1::TaskResult& result) {
  // Each key once and in order, so that two tasks cannot deadlock.
  std::map<std::string, uint32_t> indices;
  for (const auto& [index, entry] : result.cacheable()) {
    const bool valid = index < static_cast<uint32_t>(result.report().kernels_size());
    if (valid && entry.key().size() <= kMostKeyBytes) indices.emplace(entry.key(), index);
  }
  Batch batch(sql, R"sql(
      INSERT INTO cached_kernels (owner, key, entry)
      SELECT $1, key, decode(entry, 'base64') FROM unnest($2::text[], $3::text[]) AS list (key, entry)
      ON CONFLICT (owner, key) DO UPDATE SET entry = excluded.entry, use_time = now())sql",
              {owner});
  for (const auto& [key, index] : indices) {
    v1::CachedKernel entry = result.cacheable().at(index);
    *entry.mutable_report() = result.report().kernels(index);
    if (entry.ByteSizeLong() <= kMostEntryBytes) batch.Add({key, Bytes(entry.SerializeAsString())});
  }
  batch.Flush();
}

absl::StatusOr<std::vector<v1::CachedKernel>> RecallKernels(Database& database,
                                                            const v1::RecallKernelsRequest& request) {
  return database.Transact<std::vector<v1::CachedKernel>>([&](Session& sql) {
    std::vector<v1::CachedKernel> entries;
    for (const Row& row : sql.Query(R"sql(
        WITH job AS (
          SELECT jobs.owner FROM tasks JOIN jobs ON number = job
          WHERE tasks.id = $1 AND fence = $2::bigint AND tasks.state = 'LEASED' AND NOT no_cache
        ), stale AS (
          SELECT owner, key FROM cached_kernels
          WHERE owner = (SELECT owner FROM job) AND key = ANY ($3::text[]) AND use_time < now() - interval '12 hours'
          FOR UPDATE SKIP LOCKED
        ), touched AS (
          UPDATE cached_kernels SET use_time = now() WHERE (owner, key) IN (TABLE stale)
        )
        SELECT encode(entry, 'base64') FROM cached_kernels
        WHERE owner = (SELECT owner FROM job) AND key = ANY ($3::text[]))sql",
                                    {request.lease().task_id(), request.lease().fence(),
                                     Array({request.keys().begin(), request.keys().end()})})) {
      entries.push_back(row.Parse<v1::CachedKernel>(0));
    }
    return entries;
  });
}

}  // namespace wavegate::store
