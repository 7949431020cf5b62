#include "common/diff/subsequence.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace wavegate::diff {
namespace {

using Symbols = std::vector<uint32_t>;

// The textbook recurrence.
size_t LongestLength(const Symbols& a, const Symbols& b) {
  std::vector<size_t> row(b.size() + 1);
  for (const uint32_t symbol : a) {
    const std::vector<size_t> above = row;
    for (size_t j = 0; j < b.size(); ++j)
      row[j + 1] = symbol == b[j] ? above[j] + 1 : std::max(row[j], above[j + 1]);
  }
  return row.back();
}

TEST(Subsequence, IsCommonAndAsLongAsAny) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (const uint32_t alphabet : {1, 2, 5, 300}) {
    SubsequenceFinder finder(alphabet);
    const auto draw = [&] {
      Symbols symbols(random() % 300);
      std::ranges::generate(symbols, [&] { return random() % alphabet; });
      return symbols;
    };
    for (int round = 0; round < 40; ++round) {
      const Symbols a = draw();
      const Symbols b = draw();
      const std::vector<Match> matches = finder.Find(a, b);
      ASSERT_EQ(matches.size(), LongestLength(a, b));
      for (size_t i = 0; i < matches.size(); ++i) {
        ASSERT_EQ(a.at(matches[i].first), b.at(matches[i].second));
        ASSERT_TRUE(i == 0 ||
                    (matches[i - 1].first < matches[i].first && matches[i - 1].second < matches[i].second));
      }
    }
  }
}

}  // namespace
}  // namespace wavegate::diff
