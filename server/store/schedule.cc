#include "server/store/schedule.h"

#include <algorithm>

#include "server/store/notifications.h"

namespace wavegate::store {
namespace {

constexpr int64_t kFirstTaskKernels = 32;
// A task has more only if its file takes long to open, since each task opens it again.
constexpr int64_t kUsualTaskKernels = 512;
constexpr int64_t kLongTaskMilliseconds = 15'000;
// A task should take this many times as long as opening its file, and as the calls that it costs.
constexpr int64_t kWorkPerOverhead = 8;
constexpr int64_t kCallsMilliseconds = 20;
// A task takes at most this part of what is left, so that workers finish a file together.
constexpr int64_t kTailParts = 6;

constexpr char kInsert[] = R"sql(
    INSERT INTO tasks (job, input, kernel_begin, kernel_end, owner, priority, turn, opens_job)
    SELECT number, input, kernel_begin, kernel_end, owner, priority, start + place * stride, $2 AND place = 0
    FROM unnest($3::bigint[], $4::integer[], $5::integer[], $6::integer[])
             AS list (place, input, kernel_begin, kernel_end),
         (SELECT number, owner, priority,
                 greatest(0,
                     (SELECT min(turn) FROM tasks WHERE state = 'QUEUED' AND priority = jobs.priority),
                     (SELECT max(turn) + 1 FROM tasks WHERE state = 'QUEUED' AND job = jobs.number),
                     (SELECT max(turn) + 1 FROM tasks
                      WHERE $2 AND state = 'QUEUED' AND opens_job AND owner = jobs.owner AND priority = jobs.priority)
                 ) AS start,
                 CASE WHEN cardinality($3::bigint[]) = 1 THEN 1 ELSE
                     (SELECT count(*) FROM jobs AS others
                      WHERE owner = jobs.owner AND end_time IS NULL
                        AND (files > 1 OR state = 'RUNNING' OR number = jobs.number))
                 END AS stride
          FROM jobs WHERE number = $1 OFFSET 0) AS job)sql";

struct Range {
  int64_t input, begin, end;
};

void Queue(Session& sql, int64_t job, bool opens_job, const std::vector<Range>& ranges) {
  std::vector<std::string> places, inputs, begins, ends;
  for (const Range& range : ranges) {
    places.push_back(std::to_string(places.size()));
    inputs.push_back(std::to_string(range.input));
    begins.push_back(std::to_string(range.begin));
    ends.push_back(std::to_string(range.end));
  }
  sql.Query(kInsert, {job, opens_job, Array(places), Array(inputs), Array(begins), Array(ends)});
  Notify(sql, kTaskQueued);
}

}  // namespace

void QueueFirstTasks(Session& sql, int64_t job, int64_t inputs) {
  std::vector<Range> ranges(inputs);
  for (int64_t input = 0; input < inputs; ++input) ranges[input] = {input, 0, kFirstTaskKernels};
  Queue(sql, job, /*opens_job=*/true, ranges);
}

void QueueKernels(Session& sql, int64_t job, int64_t input, int64_t begin, int64_t end,
                  const v1::TaskResult& measured) {
  const auto kernels_in = [&](int64_t milliseconds) {
    return milliseconds * measured.report().kernels_size() / std::max(measured.check_milliseconds(), 1U);
  };
  const int64_t least = kernels_in(kWorkPerOverhead * (measured.open_milliseconds() + kCallsMilliseconds));
  std::vector<Range> ranges;
  while (begin < end) {
    const int64_t share =
        std::min({(end - begin) / kTailParts, kernels_in(kLongTaskMilliseconds), kUsualTaskKernels});
    const int64_t size = std::max<int64_t>({least, share, 1});
    ranges.push_back({input, begin, std::min(begin + size, end)});
    begin += size;
  }
  if (!ranges.empty()) Queue(sql, job, /*opens_job=*/false, ranges);
}

}  // namespace wavegate::store
