// The defaults of v1::Limits, which the engine and the runner enforce and a server lets no job exceed.
#pragma once

#include <cstdint>

namespace wavegate::limits {

inline constexpr uint64_t kFileBytes = uint64_t{2} << 30;
inline constexpr uint64_t kUnpackedBytes = uint64_t{2} << 30;
inline constexpr uint64_t kSourceBytes = uint64_t{64} << 20;
inline constexpr uint32_t kKernels = 50'000;
inline constexpr uint32_t kKernelInstructions = 1'000'000;
inline constexpr uint32_t kShapes = 1000;
inline constexpr uint64_t kBufferBytes = uint64_t{4} << 30;
inline constexpr uint64_t kWorkgroupSteps = 200'000'000;
inline constexpr uint64_t kEngineBytes = uint64_t{8} << 30;
inline constexpr uint32_t kKernelSeconds = 600;
inline constexpr uint64_t kKernelReportBytes = uint64_t{64} << 20;

// A second more for each MiB, so that a few lines that expand for ever are refused soon.
constexpr uint64_t OpenSeconds(uint64_t input_bytes) { return 10 + (input_bytes >> 20); }

}  // namespace wavegate::limits
