// What the runtime puts in the hidden arguments of a launch.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavegate::isa {

// The emulator stands in for the runtime's services, each in a window of addresses of its own.
inline constexpr uint64_t kServiceBytes = uint64_t{1} << 30;
inline constexpr uint64_t kHostCallAddress = uint64_t{0xe0} << 32;
inline constexpr uint64_t kHeapAddress = kHostCallAddress + kServiceBytes;
inline constexpr uint64_t kPrintBufferAddress = kHeapAddress + kServiceBytes;
inline constexpr uint64_t kGridStateAddress = kPrintBufferAddress + 2 * kServiceBytes;

// `kind` is the metadata's. The ones left out are zero, such as offsets and remainders.
inline uint64_t HiddenValue(std::string_view kind, const std::array<uint32_t, 3>& grid,
                            const std::array<uint32_t, 3>& block, uint32_t dynamic_lds_bytes) {
  const auto axis = static_cast<size_t>(kind.back() - 'x');
  if (kind.starts_with("hidden_block_count_") && axis < 3) return grid[axis];
  if (kind.starts_with("hidden_group_size_") && axis < 3) return block[axis];
  if (kind == "hidden_dynamic_lds_size") return dynamic_lds_bytes;
  if (kind == "hidden_hostcall_buffer") return kHostCallAddress;
  if (kind == "hidden_heap_v1") return kHeapAddress;
  if (kind == "hidden_printf_buffer") return kPrintBufferAddress;
  if (kind == "hidden_multigrid_sync_arg") return kGridStateAddress;
  if (kind != "hidden_grid_dims") return 0;
  if (grid[2] > 1 || block[2] > 1) return 3;
  return grid[1] > 1 || block[1] > 1 ? 2 : 1;
}

}  // namespace wavegate::isa
