// Which bytes of a buffer anything has written. Only a page that is partly written costs more than a bit.
#pragma once

#include <bitset>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

namespace wavegate::emulator {

class WrittenBytes {
 public:
  using Range = std::pair<uint64_t, uint64_t>;  // Half-open.

  explicit WrittenBytes(uint64_t size);

  void Add(Range range);
  bool Has(uint64_t byte) const {
    if (whole_[byte / kPageBytes]) return true;
    const auto page = partial_.find(byte / kPageBytes);
    return page != partial_.end() && page->second[byte % kPageBytes];
  }
  bool HasPageOf(uint64_t byte) const { return whole_[byte / kPageBytes]; }
  bool HasAll() const { return pages_left_ == 0; }
  std::vector<Range> MissingIn(Range range) const;

 private:
  static constexpr uint64_t kPageBytes = 4096;

  uint64_t size_;
  std::vector<bool> whole_;
  uint64_t pages_left_;
  std::unordered_map<uint64_t, std::bitset<kPageBytes>> partial_;
};

}  // namespace wavegate::emulator
