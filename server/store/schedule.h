// How a job is cut into tasks, and where in the queue they go.
//
// Nobody knows how many kernels a file holds, or how long they take, until an engine has opened it. So each
// input starts with one task for its first few kernels, and each result queues the kernels that it left.
//
// Within a priority, tasks run in the order of their turns. A new job takes the turn that is at the head of
// the queue and counts up from there, so it alternates with a long job instead of waiting behind it. An
// owner's jobs start in order, and an owner with several long jobs has their turns spaced out to match.
#pragma once

#include "server/store/database.h"
#include "wavegate/v1/worker.pb.h"

namespace wavegate::store {

// Ends a WHERE over the table tasks, and gives the task that is to run next.
inline constexpr char kHeadOfQueue[] =
    " state = 'QUEUED' ORDER BY priority DESC, turn, opens_job DESC, id LIMIT 1 ";

void QueueFirstTasks(Session& sql, int64_t job, int64_t inputs);

// Queues the kernels from `begin` to `end`, in tasks that suit the pace of `measured`.
void QueueKernels(Session& sql, int64_t job, int64_t input, int64_t begin, int64_t end,
                  const v1::TaskResult& measured);

}  // namespace wavegate::store
