#include "analyzers/emulator/core/segments.h"

#include <algorithm>
#include <cstring>

#include "analyzers/emulator/core/operands.h"
#include "analyzers/isa/hidden_arguments.h"
#include "analyzers/isa/load_address.h"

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
      argument_bytes_(dispatch.arguments.size() + kArgumentPadding),
      image_address_(dispatch.loaded_at.value_or(isa::kLoadAddress)) {
  std::ranges::copy(dispatch.arguments, argument_bytes_.begin());
  arguments_ = &memory.MapReadOnly("the kernel arguments", argument_bytes_);
  packet_ = &memory.MapReadOnly("the dispatch packet", packet_bytes_);
  queue_ = &memory.MapReadOnly("the queue", queue_bytes_);
  const auto place = [&](const char* name, uint64_t address, std::span<uint8_t> bytes, bool writable) {
    if (!bytes.empty()) placed_.push_back(memory.Place(name, address, bytes, writable).address);
  };
  place(kCodeObjectName, image_address_, {const_cast<uint8_t*>(dispatch.image.data()), dispatch.image.size()},
        false);
  place(kVariablesName, image_address_ + dispatch.image.size(), dispatch.variables, true);
  place("the grid's barrier", isa::kGridStateAddress, grid_state_, true);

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
  // The device library's mg_info: the grids, their work-items, and the workgroups of this one.
  Put<uint32_t>(grid_state_, 12, 1);
  Put<uint64_t>(grid_state_, 24,
                dispatch.Workgroups() * dispatch.block[0] * dispatch.block[1] * dispatch.block[2]);
  Put<uint32_t>(grid_state_, 40, dispatch.Workgroups());
  // amd_queue_t
  Put<uint32_t>(queue_bytes_, 64, kSharedAperture >> 32);
  Put<uint32_t>(queue_bytes_, 68, kPrivateAperture >> 32);
}

Segments::~Segments() {
  memory_.UnmapFrom(buffers_before_);
  for (const uint64_t address : placed_) memory_.Remove(address);
}

}  // namespace wavegate::emulator
