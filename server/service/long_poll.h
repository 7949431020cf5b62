// Holds a call open until what it asks for exists.
#pragma once

#include <chrono>

#include "server/service/methods.h"

namespace wavegate::service {

using Deadline = std::chrono::steady_clock::time_point;

// How often a waiting call looks whether it should go on.
inline constexpr std::chrono::milliseconds kWaitStep(200);

// For a request's wait_seconds.
Deadline DeadlineIn(uint32_t seconds);

// Cancelled if the caller has hung up, Unavailable if the server is stopping, and as Authorize if the caller
// has lost the right to the call.
absl::Status CheckStillWanted(Context& context);

// Calls `look` at least once, then whenever `topic` is notified and at least once in each `interval`, until
// it gives true or the deadline has passed.
absl::Status LongPoll(Context& context, const std::string& topic, Deadline deadline,
                      std::chrono::milliseconds interval, absl::FunctionRef<absl::StatusOr<bool>()> look);

// The job, once it has ended or `seconds` have passed.
absl::StatusOr<v1::Job> AwaitJob(Context& context, const std::string& id, uint32_t seconds);

}  // namespace wavegate::service
