// A number for every byte of the writable buffers, stored no finer than the accesses to each page need.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "analyzers/emulator/memory.h"

namespace wavegate::races {

class BufferShadow {
 public:
  static constexpr int kPageBits = 12;
  static constexpr uint32_t kPageBytes = 1U << kPageBits;

  struct Page {
    int granule_bits;
    std::vector<uint32_t> marks;

    uint32_t MarkOf(uint32_t byte) const { return marks[byte >> granule_bits]; }
  };
  // Hears of each page before its first access.
  using FirstTouch = std::function<void(const emulator::Buffer&, uint32_t page)>;

  explicit BufferShadow(FirstTouch first_touch) : first_touch_(std::move(first_touch)) {}

  // The page that holds `offset`, with granules that divide both it and `size`.
  Page& PageFor(const emulator::Buffer& buffer, uint32_t offset, uint32_t size) {
    Page* page = buffer.index < pages_.size() && !pages_[buffer.index].empty()
                     ? pages_[buffer.index][offset >> kPageBits].get()
                     : nullptr;
    if (page != nullptr && ((offset | size) & ((1U << page->granule_bits) - 1)) == 0) [[likely]]
      return *page;
    return Prepare(buffer, offset, size);
  }

  // Whether conflict(ours, theirs) holds for any byte that both have marked.
  bool Meets(const BufferShadow& other, const std::function<bool(uint32_t, uint32_t)>& conflict) const;

 private:
  Page& Prepare(const emulator::Buffer& buffer, uint32_t offset, uint32_t size);

  FirstTouch first_touch_;
  std::vector<std::vector<std::unique_ptr<Page>>> pages_;  // By buffer.
};

}  // namespace wavegate::races
