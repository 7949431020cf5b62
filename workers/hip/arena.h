// Hands out pages of the arena. Blocks lie apart, and a freed one rests for a while, so that a stray access
// or a stale pointer hits no other.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>

#include "workers/hip/call.h"

namespace wavegate::hip {

class Arena {
 public:
  // `before_reuse` hears of each freed block whose rest is over.
  Arena(int file, std::function<void(uint64_t address)> before_reuse);

  // It holds zeroes.
  Span Allocate(uint64_t size);
  void Release(Span block);

  uint64_t AddressAt(uint64_t offset) const { return base_ + offset; }
  bool Holds(uint64_t address) const { return address - base_ < kArenaBytes; }
  uint64_t bytes_in_use() const { return bytes_in_use_; }

 private:
  uint64_t base_;
  std::function<void(uint64_t)> before_reuse_;
  uint64_t end_;
  uint64_t bytes_in_use_ = 0;
  std::deque<Span> resting_;
  uint64_t resting_bytes_ = 0;
  std::multimap<uint64_t, uint64_t> spare_;  // Offsets, by room.
};

// What the device claims to have. Only the pages that a program touches cost anything.
inline constexpr uint64_t kDeviceBytes = uint64_t{16} << 30;

}  // namespace wavegate::hip
