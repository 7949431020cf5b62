// The bytes of LDS that one wave's access may touch.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <tuple>
#include <vector>

#include "analyzers/static/lds/terms.h"

namespace wavegate::lds {

// A shape, moved by `base`. The accesses of an unrolled loop, and those of different waves, share their
// shape.
struct Footprint {
  uint32_t shape = 0;  // 0 is the empty one.
  uint32_t base = 0;

  bool empty() const { return shape == 0; }
  bool operator==(const Footprint&) const = default;
};

class Footprints {
 public:
  // Accesses at or past `lds_bytes` are dropped.
  Footprints(const Terms& terms, uint32_t lds_bytes) : terms_(terms), lds_bytes_(lds_bytes), shapes_(1) {}

  // `bytes` at the concrete part of each lane's address, wherever that is.
  Footprint Of(Value address, uint64_t lanes, uint32_t bytes);
  // Those of the lanes whose bytes are all in LDS.
  uint64_t LanesInside(Value address, uint64_t lanes, uint32_t bytes);
  // What lies in LDS of `footprint`, moved by each of `offsets`.
  Footprint Spread(Footprint footprint, Range offsets);
  Footprint Everything() { return Spread(Of({}, 1, 1), {}); }

  int64_t Begin(Footprint footprint) const {
    return int64_t{footprint.base} + shapes_[footprint.shape].front().begin;
  }
  int64_t End(Footprint footprint) const {
    return int64_t{footprint.base} + shapes_[footprint.shape].back().end;
  }
  std::optional<uint32_t> FirstCommonByte(Footprint a, Footprint b);

 private:
  struct Interval {
    int64_t begin;
    int64_t end;
    auto operator<=>(const Interval&) const = default;
  };
  // Sorted, and apart.
  using Shape = std::vector<Interval>;

  uint32_t AddShape(Shape intervals);

  const Terms& terms_;
  const uint32_t lds_bytes_;
  std::vector<Shape> shapes_;
  absl::flat_hash_map<std::tuple<PatternId, uint64_t, uint32_t>, uint32_t> lane_shapes_;
  absl::flat_hash_map<std::array<uint32_t, 4>, uint32_t> spread_shapes_;
  // By the two shapes and the distance between them. The byte counts from the first one's base.
  absl::flat_hash_map<std::array<uint32_t, 3>, std::optional<uint32_t>> common_bytes_;
};

}  // namespace wavegate::lds
