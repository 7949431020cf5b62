// Hirschberg's divide and conquer, over the bit-parallel recurrence for the subsequence's length. Myers'
// algorithm would be slow where it matters here: a kernel whose registers were all renumbered.
#include "common/diff/subsequence.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace wavegate::diff {
namespace {

using Symbols = std::span<const uint32_t>;

constexpr uint64_t kMostCells = uint64_t{1} << 34;

// At a symbol from the third quarter of `a` that each sequence has once, or else in the middle of both.
Match QuickSplit(Symbols a, Symbols b) {
  struct Places {
    uint32_t in_a = 0, in_b = 0, last_in_b = 0;
  };
  absl::flat_hash_map<uint32_t, Places> places;
  for (const uint32_t symbol : a) ++places[symbol].in_a;
  for (uint32_t j = 0; j < b.size(); ++j) {
    ++places[b[j]].in_b;
    places[b[j]].last_in_b = j;
  }
  for (size_t i = a.size() / 2; i < a.size() * 3 / 4; ++i) {
    const Places& found = places[a[i]];
    if (found.in_a == 1 && found.in_b == 1) return {i, found.last_in_b};
  }
  return {a.size() / 2, b.size() / 2};
}

}  // namespace

std::vector<Match> SubsequenceFinder::Find(Symbols a, Symbols b) {
  std::vector<Match> matches;
  Append(a, b, {0, 0}, matches);
  return matches;
}

void SubsequenceFinder::Append(Symbols a, Symbols b, Match origin, std::vector<Match>& out) {
  for (; !a.empty() && !b.empty() && a.front() == b.front(); a = a.subspan(1), b = b.subspan(1))
    out.emplace_back(origin.first++, origin.second++);
  const size_t tail = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  a = a.first(a.size() - tail);
  b = b.first(b.size() - tail);
  if (a.size() == 1) {
    if (const auto found = std::ranges::find(b, a[0]); found != b.end())
      out.emplace_back(origin.first, origin.second + (found - b.begin()));
  } else if (!a.empty() && !b.empty()) {
    const auto [i, j] = a.size() * b.size() > kMostCells ? QuickSplit(a, b) : BestSplit(a, b);
    Append(a.first(i), b.first(j), origin, out);
    Append(a.subspan(i), b.subspan(j), {origin.first + i, origin.second + j}, out);
  }
  for (size_t k = 0; k < tail; ++k)
    out.emplace_back(origin.first + a.size() + k, origin.second + b.size() + k);
}

// Where a longest subsequence passes the middle of `a`.
Match SubsequenceFinder::BestSplit(Symbols a, Symbols b) {
  const size_t middle = a.size() / 2;
  const Symbols head = a.first(middle);
  const Symbols rest = a.subspan(middle);
  const std::vector<uint32_t> ahead = Lengths({head.begin(), head.end()}, {b.begin(), b.end()});
  const std::vector<uint32_t> behind = Lengths({rest.rbegin(), rest.rend()}, {b.rbegin(), b.rend()});
  size_t best = 0;
  for (size_t j = 1; j <= b.size(); ++j) {
    if (ahead[j] + behind[b.size() - j] > ahead[best] + behind[b.size() - best]) best = j;
  }
  return {middle, best};
}

// The length of the longest common subsequence of `rows` and each prefix of `columns`.
std::vector<uint32_t> SubsequenceFinder::Lengths(const std::vector<uint32_t>& rows,
                                                 const std::vector<uint32_t>& columns) {
  std::vector<uint32_t> lengths = {0};
  std::vector<uint8_t> carries(rows.size());
  for (size_t first = 0; first < columns.size(); first += 64) {
    const Symbols block = Symbols(columns).subspan(first, std::min<size_t>(64, columns.size() - first));
    for (size_t k = 0; k < block.size(); ++k) columns_of_[block[k]] |= uint64_t{1} << k;
    uint64_t level = ~uint64_t{0};  // A clear bit is a column at which the length rises.
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint64_t matched = level & columns_of_[rows[i]];
      const __uint128_t sum = __uint128_t{level} + matched + carries[i];
      carries[i] = static_cast<uint8_t>(sum >> 64);
      level = static_cast<uint64_t>(sum) | (level ^ matched);
    }
    for (size_t k = 0; k < block.size(); ++k) {
      columns_of_[block[k]] = 0;
      lengths.push_back(lengths.back() + (~level >> k & 1));
    }
  }
  return lengths;
}

}  // namespace wavegate::diff
