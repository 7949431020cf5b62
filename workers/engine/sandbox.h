// Confines the engine before it looks at its input.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"

namespace wavegate::engine {

// The sanitizers map terabytes of shadow memory.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
inline constexpr bool kCanLimitMemory = false;
#else
inline constexpr bool kCanLimitMemory = true;
#endif

// From here on the process can compute, start threads, allocate up to `memory_bytes`, use the channels and
// write a few lines to standard error. Every other system call fails with EPERM, and the process ends with
// its parent. The runner limits processor time, because that limit is per kernel.
absl::Status EnterSandbox(std::span<const int> channels, uint64_t memory_bytes);

}  // namespace wavegate::engine
