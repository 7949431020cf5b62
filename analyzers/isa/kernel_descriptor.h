// What a kernel's descriptor asks of the hardware at launch.
#pragma once

#include <array>
#include <cstdint>

namespace wavegate::isa {

// Of the address at which a wave can start.
inline constexpr uint64_t kEntryAlignment = 256;
inline constexpr uint32_t kMostNamedBarriers = 16;

struct KernelDescriptor {
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;  // Per work-item.
  uint32_t kernarg_bytes = 0;  // Often 0 in assembly kernels; the metadata is the better source.
  int wave_size = 64;
  // Vector registers allocated to a wave, AGPRs included where they share the file.
  uint32_t vector_registers = 0;
  // Where the AGPRs start in that file, on gfx90a and later CDNA.
  uint32_t accum_offset = 0;
  // SGPRs allocated to a wave, VCC included. 0 where every wave has them all.
  uint32_t scalar_registers = 0;

  // User SGPRs, which are laid out in this order from s0.
  bool private_segment_buffer = false;
  bool dispatch_ptr = false;
  bool queue_ptr = false;
  bool kernarg_ptr = false;
  bool dispatch_id = false;
  bool flat_scratch_init = false;
  bool private_segment_size = false;
  uint32_t preload_dwords = 0;
  uint32_t preload_offset_dwords = 0;
  uint32_t user_sgprs = 0;

  // System SGPRs, which follow the user SGPRs.
  std::array<bool, 3> workgroup_id{};
  bool workgroup_info = false;
  int workitem_id_dimensions = 1;

  // The MODE register's low byte: rounding for f32 and for f16/f64, then denormals for each; two bits apiece.
  uint8_t float_mode = 0xf0;
  bool dx10_clamp = true;
  bool ieee_mode = true;
  bool fp16_overflow = false;
  bool tg_split = false;
  bool wgp_mode = false;
  bool dynamic_stack = false;
  uint32_t named_barriers = 0;  // Allocated to a workgroup. They are numbered from 1.
};

}  // namespace wavegate::isa
