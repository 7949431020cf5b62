// A plan's inputs and reference results, which plans for the same problem share.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/expected.h"
#include "analyzers/launch/plan.h"

namespace wavegate::launch {

// Both maps go by buffer name.
struct ProblemData {
  // For every buffer that is not zeroes, poison or a table.
  std::map<std::string, std::vector<uint8_t>, std::less<>> contents;
  std::map<std::string, Expected, std::less<>> expected;
};

// A buffer's elements ahead of the first launch. Zeroes stand in for poison and tables.
template <typename Real>
std::vector<Real> InitialValues(const Buffer& buffer, const ProblemData& data) {
  std::vector<Real> values(buffer.Elements());
  if (const auto found = data.contents.find(buffer.name); found != data.contents.end()) {
    Decode(buffer.type, found->second.data(), std::span(values));
  }
  return values;
}

// Not thread-safe.
class ProblemCache {
 public:
  explicit ProblemCache(uint32_t seed) : seed_(seed) {}

  // The plan must have passed CheckPlan. InvalidArgument if a formula cannot be evaluated.
  absl::StatusOr<std::shared_ptr<const ProblemData>> Get(const Plan& plan);

 private:
  struct Key {
    std::vector<Buffer> buffers;
    std::optional<Gemm> gemm;
    Tolerance tolerance;
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    std::shared_ptr<const ProblemData> data;
    size_t bytes;
  };

  uint32_t seed_;
  std::deque<Entry> entries_;  // Oldest first.
  size_t bytes_ = 0;
};

}  // namespace wavegate::launch
