#include "analyzers/races/lds_flags.h"

#include <algorithm>

namespace wavegate::races {
namespace {

// Forgetting a moment loses order, which can add a finding but never hide one.
constexpr size_t kMomentsKept = 1024;

}  // namespace

void LdsFlags::Start() {
  for (std::deque<Moment>& moments : releases_) moments.clear();
}

void LdsFlags::Release(uint32_t wave, Serial serial, const Bounds& bounds) {
  std::deque<Moment>& moments = releases_[wave];
  if (!moments.empty() && moments.back().bounds == bounds) return;
  if (moments.size() == kMomentsKept) moments.pop_front();
  moments.push_back({serial, bounds});
}

void LdsFlags::Acquire(uint32_t wave, Serial serial, Bounds& bounds) const {
  const std::deque<Moment>& moments = releases_[wave];
  const auto later = std::ranges::upper_bound(moments, serial, {}, &Moment::serial);
  if (later == moments.begin()) return;
  std::ranges::transform(bounds, std::prev(later)->bounds, bounds.begin(), std::ranges::max);
}

}  // namespace wavegate::races
