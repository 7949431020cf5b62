# The backward attention kernels hsa/gfx942/fmha_v3_bwd/bwd_hd128_bf16_a16_rt*.co of ROCm/aiter, for one head.
# There is no reference, so a replay gives race checks and a hash of the gradients.
version: 1
kernel: "*fmha_bwd_hd128_bf16_a16_rt*"
constants:
  length: 384
  tile: 192
  row_bytes: 2 * 128
buffers:
  dQ: {type: bf16, shape: [length, 128], role: output, fill: zero}
  dK: {type: bf16, shape: [length, 128], role: output}
  dV: {type: bf16, shape: [length, 128], role: output}
  queries: {type: bf16, shape: [length, 128], range: [-1, 1]}
  keys: {type: bf16, shape: [length, 128], range: [-1, 1]}
  values: {type: bf16, shape: [length, 128], range: [-1, 1]}
  dO: {type: bf16, shape: [length, 128], range: [-1, 1]}
  log_sum_exp: {type: f32, shape: [length], range: [5, 7]}
  row_sums: {type: f32, shape: [length], range: [-2, 2]}
launches:
  - grid: ceil_div(length, tile)
    block: 256
    arguments:
      - {offset: 0, pointer: dQ}
      - {offset: 16, pointer: dK}
      - {offset: 32, pointer: dV}
      - {offset: 48, pointer: queries}
      - {offset: 64, pointer: keys}
      - {offset: 80, pointer: values}
      - {offset: 96, pointer: dO}
      - {offset: 112, pointer: log_sum_exp}
      - {offset: 128, pointer: row_sums}
      - {offset: 144, f32: 0.088388}           # 1 / sqrt(128)
      - {offset: 160, f32: 1.442695}           # log2(e)
      - {offset: 176, u32: length}
      - {offset: 192, u32: tile * row_bytes}
      - {offset: 208, u32: length * row_bytes} # The queries' strides: head, batch, row.
      - {offset: 224, u32: length * row_bytes}
      - {offset: 240, u32: row_bytes}
      - {offset: 256, u32: 1}                  # Query heads for each key head.
      - {offset: 272, u32: length * row_bytes} # The keys' strides: head, batch, row.
      - {offset: 288, u32: length * row_bytes}
      - {offset: 304, u32: row_bytes}
      - {offset: 320, u32: row_bytes}          # The row stride of dK and dV.
