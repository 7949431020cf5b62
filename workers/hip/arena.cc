#include "workers/hip/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace wavegate::hip {
namespace {

// The same in each run if it is free, so that reports and captures repeat.
constexpr uint64_t kPreferredBase = uint64_t{0x2000} << 32;
constexpr uint64_t kGapBytes = 128 << 10;
constexpr size_t kMostRestingBlocks = 4096;
constexpr uint64_t kMostRestingBytes = kArenaBytes / 8;

uint64_t RoomFor(uint64_t size) { return std::bit_ceil(size + std::max(kGapBytes, size / 4)); }

}  // namespace

Arena::Arena(int file, std::function<void(uint64_t)> before_reuse)
    : base_(AddressOf(mmap(BytesAt(kPreferredBase), kArenaBytes, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_NORESERVE, file, 0))),
      before_reuse_(std::move(before_reuse)),
      end_(kGapBytes) {
  Require(base_ != AddressOf(MAP_FAILED), kOutOfMemory);
  // A core dump would read every page of it.
  madvise(BytesAt(base_), kArenaBytes, MADV_DONTDUMP);
}

Span Arena::Allocate(uint64_t size) {
  Require(size <= kDeviceBytes - bytes_in_use_, kOutOfMemory);
  const uint64_t room = RoomFor(size);
  Span block{end_, size};
  if (const auto spare = spare_.find(room); spare != spare_.end()) {
    block.offset = spare_.extract(spare).mapped();
  } else {
    Require(room <= kArenaBytes - end_, kOutOfMemory);
    end_ += room;
  }
  bytes_in_use_ += size;
  return block;
}

void Arena::Release(Span block) {
  madvise(BytesAt(AddressAt(block.offset)), RoomFor(block.size), MADV_REMOVE);
  bytes_in_use_ -= block.size;
  resting_.push_back(block);
  resting_bytes_ += RoomFor(block.size);
  while (resting_.size() > kMostRestingBlocks || resting_bytes_ > kMostRestingBytes) {
    const Span oldest = resting_.front();
    resting_.pop_front();
    resting_bytes_ -= RoomFor(oldest.size);
    before_reuse_(AddressAt(oldest.offset));
    spare_.emplace(RoomFor(oldest.size), oldest.offset);
  }
}

}  // namespace wavegate::hip
