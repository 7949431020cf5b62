// One shape, as people and their tools write it. Failures are InvalidArgument, with a message.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::formats {

// Takes any of these:
//   256x256x64   256×256×64x2   256,256,64   256 256 64   M=256 N=256 K=64 batch=2
//   - Exact: [256, 256, 2, 64]                            Tensile puts the batch ahead of K
//   hipblaslt-bench -m 256 -n 256 -k 64 --batch_count 2
//   - {function: matmul, M: 256, N: 256, K: 64, batch_count: 2}
//   seq=300,heads=2                                       Sizes that a launch file names
absl::StatusOr<v1::Shape> ParseShape(const std::string& text);

// Whether `text` is an entry of a Tensile configuration or the command line of a benchmark.
bool IsToolLine(const std::string& text);

inline constexpr size_t kMostSizes = 64;
// Whether a launch file's expressions could use the name.
bool IsSizeName(const std::string& name);

// The size that a column's heading or an option names, from 0 for M to 3 for the batch.
std::optional<size_t> SizeNamed(const std::string& name);

// From the texts of M, N, K and the batch, which may be empty or absent.
absl::StatusOr<v1::Shape> MakeShape(const std::vector<std::string>& sizes);
// From names and the texts of their values, in turn. The names keep their spelling and their order.
absl::StatusOr<v1::Shape> MakeNamedShape(const std::vector<std::string>& words);

}  // namespace wavegate::formats
