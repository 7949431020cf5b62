// The device's address space: named buffers, far apart, so that a stray access hits none of them.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>

namespace wavegate::emulator {

struct Buffer {
  std::string name;
  uint64_t address;
  std::span<uint8_t> bytes;
  // A store to a buffer that is not writable is a finding, and is dropped.
  bool writable;
  size_t index;  // In Memory::buffers().
};

class Memory {
 public:
  // A new buffer of zeroes. The reference lasts as long as the Memory.
  const Buffer& Allocate(std::string name, uint64_t size);
  // Maps the caller's bytes with no copy, so that replays can share their inputs. They must outlive this.
  const Buffer& MapReadOnly(std::string name, std::span<const uint8_t> bytes);
  // The same for a code object, at isa::kLoadAddress. It takes the place of any earlier one.
  const Buffer& MapCode(std::span<const uint8_t> image);
  // Forgets all but the first `count` buffers.
  void UnmapFrom(size_t count) { buffers_.resize(count); }

  // The buffer that `address` is in or nearest to, or null if it is far from all.
  const Buffer* Near(uint64_t address) const {
    const uint64_t slot = (address >> kSlotBits) - kFirstSlot;
    if (slot < buffers_.size()) return &buffers_[slot];
    return address >> kSlotBits == code_.address >> kSlotBits && !code_.bytes.empty() ? &code_ : nullptr;
  }
  const std::deque<Buffer>& buffers() const { return buffers_; }

 private:
  // Each buffer sits in the middle of a 64 GiB slot. Addresses stay within the 48 bits of a descriptor.
  static constexpr int kSlotBits = 36;
  static constexpr uint64_t kFirstSlot = 16;

  const Buffer& Add(std::string name, std::span<uint8_t> bytes, bool writable);

  std::deque<Buffer> buffers_;
  Buffer code_{};
  std::deque<std::unique_ptr<uint8_t, void (*)(void*)>> storage_;
};

}  // namespace wavegate::emulator
