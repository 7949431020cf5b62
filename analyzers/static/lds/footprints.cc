#include "analyzers/static/lds/footprints.h"

#include <algorithm>
#include <bit>

namespace wavegate::lds {
namespace {

// Past this many pieces, the gaps between them are given up.
constexpr size_t kMostIntervals = 8192;

}  // namespace

uint32_t Footprints::AddShape(Shape intervals) {
  if (intervals.empty()) return 0;
  std::ranges::sort(intervals);
  Shape& merged = shapes_.emplace_back();
  for (const Interval interval : intervals) {
    if (merged.empty() || interval.begin > merged.back().end) merged.push_back(interval);
    merged.back().end = std::max(merged.back().end, interval.end);
  }
  return static_cast<uint32_t>(shapes_.size() - 1);
}

Footprint Footprints::Of(Value address, uint64_t lanes, uint32_t bytes) {
  if (lanes == 0) return {};
  const uint32_t base = terms_.Concrete(address, std::countr_zero(lanes));
  const auto [found, is_new] = lane_shapes_.try_emplace(std::tuple(address.pattern, lanes, bytes));
  if (is_new) {
    Shape intervals;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int64_t offset = static_cast<int32_t>(terms_.Concrete(address, std::countr_zero(lanes)) - base);
      intervals.push_back({offset, offset + bytes});
    }
    found->second = AddShape(std::move(intervals));
  }
  return {found->second, base};
}

uint64_t Footprints::LanesInside(Value address, uint64_t lanes, uint32_t bytes) {
  if (terms_.RangeOfConcrete(address).Most() + bytes <= lds_bytes_) return lanes;
  for (uint64_t rest = lanes; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    if (uint64_t{terms_.Concrete(address, lane)} + bytes > lds_bytes_) lanes &= ~(uint64_t{1} << lane);
  }
  return lanes;
}

Footprint Footprints::Spread(Footprint footprint, Range offsets) {
  offsets = offsets + footprint.base;
  const auto [found, is_new] =
      spread_shapes_.try_emplace(std::array{footprint.shape, offsets.first, offsets.span, offsets.stride});
  if (!is_new) return {found->second};
  Shape intervals;
  const size_t pieces = shapes_[footprint.shape].size();
  for (const auto [begin, end] : shapes_[footprint.shape]) {
    // Counted from where the piece would end at byte 0, so that no start wraps.
    const int64_t length = end - begin;
    const std::optional<Range> ends =
        (offsets + static_cast<uint32_t>(end)).Within(Range::Between(0, lds_bytes_ + length));
    if (!ends) continue;
    const auto add = [&](int64_t first_end, int64_t last_end) {
      const Interval inside{std::max<int64_t>(first_end - length, 0),
                            std::min<int64_t>(last_end, lds_bytes_)};
      if (inside.begin < inside.end) intervals.push_back(inside);
    };
    if (ends->stride <= length || ends->size() * pieces > kMostIntervals || ends->Least() != ends->first) {
      add(ends->Least(), ends->Most());
      continue;
    }
    for (int64_t at = ends->first; at <= ends->Most(); at += ends->stride) add(at, at);
  }
  return {found->second = AddShape(std::move(intervals))};
}

std::optional<uint32_t> Footprints::FirstCommonByte(Footprint a, Footprint b) {
  const auto [found, is_new] = common_bytes_.try_emplace(std::array{a.shape, b.shape, b.base - a.base});
  if (is_new) {
    const int64_t distance = static_cast<int32_t>(b.base - a.base);
    auto ours = shapes_[a.shape].begin();
    auto theirs = shapes_[b.shape].begin();
    while (ours != shapes_[a.shape].end() && theirs != shapes_[b.shape].end() && !found->second) {
      if (ours->end <= theirs->begin + distance) {
        ++ours;
      } else if (theirs->end + distance <= ours->begin) {
        ++theirs;
      } else {
        found->second = std::max(ours->begin, theirs->begin + distance);
      }
    }
  }
  return found->second ? std::optional(*found->second + a.base) : std::nullopt;
}

}  // namespace wavegate::lds
