# The kernels in hsa/*/i8gemm of ROCm/aiter: 8-bit integers, with a scale for each row and column.
version: 1
kernel: "*I8gemm_bf16_perTokenI8_BpreShuffle_{tile_m}x{tile_n}E"
shapes: [200x256x640, 7x512x1024]
constants:
  can_split: tile_n == 128
  split_k: 1 + (can_split && M < tile_m)  # --split-k replaces it.
require:
  - N % tile_n == 0
  - K % (128 * split_k) == 0
  - split_k == 1 || can_split
buffers:
  A: {type: i8, shape: [M, K]}
  # B is stored in blocks of 16 rows, 16 bytes of each row in turn.
  B: {type: i8, shape: [N, K], view: [N / 16, 16, K / 16, 16], order: [0, 2, 1, 3]}
  row_scales: {type: f32, shape: [M]}
  column_scales: {type: f32, shape: [N]}
  bias: {type: f32, shape: [N]}
  # The parts of a split K add to an output that the host has cleared.
  D: {type: bf16, shape: [M, N], role: output, fill: {zero: split_k > 1, poison: otherwise}}
launches:
  - grid: [N / tile_n * split_k, "ceil_div(M, tile_m)"]
    block: 256
    # One of the kernels does not name its arguments.
    align: 16
    arguments:
      - pointer: D
      - pointer: A
      - pointer: B
      - pointer: row_scales
      - pointer: column_scales
      - pointer: bias
      - u32: M
      - u32: N
      - u32: K
      - u32: K  # Row strides in bytes: A, B, D.
      - u32: K
      - u32: 2 * N
      - u32: split_k
reference:
  op: gemm
  a: A[M, K]
  b: B[N, K]
  d: D[M, N]
  scales: ["row_scales[M]", "column_scales[N]"]
  bias: bias[N]
  accumulate: {bf16: split_k > 1, f32: otherwise}
