#include "analyzers/emulator/core/written_bytes.h"

#include <algorithm>

namespace wavegate::emulator {

WrittenBytes::WrittenBytes(uint64_t size)
    : size_(size), whole_((size + kPageBytes - 1) / kPageBytes), pages_left_(whole_.size()) {}

void WrittenBytes::Add(Range range) {
  const uint64_t end = std::min(range.second, size_);
  for (uint64_t byte = range.first; byte < end; byte = (byte / kPageBytes + 1) * kPageBytes) {
    const uint64_t page = byte / kPageBytes;
    if (whole_[page]) continue;
    const uint64_t room = std::min(kPageBytes, size_ - page * kPageBytes);
    const uint64_t count = std::min(end - byte, room - byte % kPageBytes);
    if (count < room) {
      std::bitset<kPageBytes>& bits = partial_[page];
      for (uint64_t bit = byte % kPageBytes; bit < byte % kPageBytes + count; ++bit) bits.set(bit);
      if (bits.count() < room) continue;
    }
    partial_.erase(page);
    whole_[page] = true;
    --pages_left_;
  }
}

std::vector<WrittenBytes::Range> WrittenBytes::MissingIn(Range range) const {
  std::vector<Range> missing;
  for (uint64_t byte = range.first, next = 0; byte < range.second; byte = next) {
    const uint64_t page = byte / kPageBytes;
    next = partial_.contains(page) ? byte + 1 : std::min((page + 1) * kPageBytes, range.second);
    if (Has(byte)) continue;
    if (missing.empty() || missing.back().second != byte) missing.emplace_back(byte, byte);
    missing.back().second = next;
  }
  return missing;
}

}  // namespace wavegate::emulator
