#include "analyzers/emulator/core/segments.h"

#include <algorithm>
#include <cstring>

#include "analyzers/emulator/core/operands.h"

namespace wavegate::emulator {
namespace {

// Compilers widen scalar loads past the last argument, which the runtime's allocation lets them do.
constexpr size_t kArgumentPadding = 256;

template <typename Value>
void Put(std::span<uint8_t> bytes, size_t offset, uint64_t value) {
  const auto narrowed = static_cast<Value>(value);
  std::memcpy(&bytes[offset], &narrowed, sizeof narrowed);
}

}  // namespace

Segments::Segments(const Dispatch& dispatch, Memory& memory)
    : memory_(memory),
      buffers_before_(memory.buffers().size()),
      argument_bytes_(dispatch.arguments.size() + kArgumentPadding) {
  std::ranges::copy(dispatch.arguments, argument_bytes_.begin());
  arguments_ = &memory.MapReadOnly("the kernel arguments", argument_bytes_);
  packet_ = &memory.MapReadOnly("the dispatch packet", packet_bytes_);
  queue_ = &memory.MapReadOnly("the queue", queue_bytes_);
  image_ = &memory.MapCode(dispatch.image);

  // hsa_kernel_dispatch_packet_t
  int dimensions = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const uint64_t items = uint64_t{dispatch.grid[axis]} * dispatch.block[axis];
    Put<uint16_t>(packet_bytes_, 4 + 2 * axis, dispatch.block[axis]);
    Put<uint32_t>(packet_bytes_, 12 + 4 * axis, items);
    if (items > 1) dimensions = axis + 1;
  }
  Put<uint16_t>(packet_bytes_, 2, dimensions);
  Put<uint32_t>(packet_bytes_, 24, dispatch.descriptor.scratch_bytes);
  Put<uint32_t>(packet_bytes_, 28, dispatch.descriptor.lds_bytes + dispatch.dynamic_lds_bytes);
  Put<uint64_t>(packet_bytes_, 40, arguments_->address);
  // amd_queue_t
  Put<uint32_t>(queue_bytes_, 64, kSharedAperture >> 32);
  Put<uint32_t>(queue_bytes_, 68, kPrivateAperture >> 32);
}

Segments::~Segments() {
  memory_.UnmapFrom(buffers_before_);
  memory_.MapCode({});
}

}  // namespace wavegate::emulator
