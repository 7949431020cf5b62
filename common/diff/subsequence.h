#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace wavegate::diff {

// An index into each of two sequences.
using Match = std::pair<uint32_t, uint32_t>;

// Finds longest common subsequences. Its time does not depend on how much the sequences differ: it is the
// product of their lengths over 64, after their common ends. Past 131,072 symbols each it cuts them up
// first, and the result may then be shorter than the longest.
class SubsequenceFinder {
 public:
  // Every symbol is less than `alphabet`.
  explicit SubsequenceFinder(uint32_t alphabet) : columns_of_(alphabet) {}

  // In rising order.
  std::vector<Match> Find(std::span<const uint32_t> a, std::span<const uint32_t> b);

 private:
  void Append(std::span<const uint32_t> a, std::span<const uint32_t> b, Match origin,
              std::vector<Match>& out);
  std::vector<uint32_t> Lengths(const std::vector<uint32_t>& rows, const std::vector<uint32_t>& columns);
  Match BestSplit(std::span<const uint32_t> a, std::span<const uint32_t> b);

  // By symbol: where it stands in the 64 columns at hand. All zero between calls.
  std::vector<uint64_t> columns_of_;
};

}  // namespace wavegate::diff
