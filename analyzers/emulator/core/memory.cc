#include "analyzers/emulator/core/memory.h"

#include <cstdlib>
#include <new>
#include <utility>

#include "analyzers/isa/load_address.h"

namespace wavegate::emulator {

const Buffer& Memory::Allocate(std::string name, uint64_t size) {
  // calloc leaves untouched pages unmapped, so a large workspace costs only what the kernel uses.
  auto* bytes = static_cast<uint8_t*>(std::calloc(size + 1, 1));
  if (bytes == nullptr) throw std::bad_alloc();
  storage_.emplace_back(bytes, std::free);
  return Add(std::move(name), {bytes, size}, true);
}

const Buffer& Memory::MapReadOnly(std::string name, std::span<const uint8_t> bytes) {
  return Add(std::move(name), {const_cast<uint8_t*>(bytes.data()), bytes.size()}, false);
}

const Buffer& Memory::MapCode(std::span<const uint8_t> image) {
  static_assert(isa::kLoadAddress >> kSlotBits == kFirstSlot - 1);
  code_ = {"the code object", isa::kLoadAddress, {const_cast<uint8_t*>(image.data()), image.size()}, false};
  return code_;
}

const Buffer& Memory::Add(std::string name, std::span<uint8_t> bytes, bool writable) {
  const uint64_t address = ((kFirstSlot + buffers_.size()) << kSlotBits) + (uint64_t{1} << (kSlotBits - 1));
  return buffers_.emplace_back(Buffer{std::move(name), address, bytes, writable, buffers_.size()});
}

}  // namespace wavegate::emulator
