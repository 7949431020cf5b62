# Any kernel in hsa/gfx942/bf16gemm or hsa/gfx950/bf16gemm of ROCm/aiter, with a bf16 result.
version: 1
kernel: "*bf16gemm_*_tn_{tile_m}x{tile_n}*"
shapes: [40x256x320, 256x256x512]
constants:
  shuffled: {kernel_matches: "*shuffle*"}
  takes_bias: {kernel_matches: "*fp32bf16*"}
  # These split K and clear D themselves. The other "splitk" kernels add to a D that the host has cleared.
  clears_output: {kernel_matches: "*_clean*"}
  split_k: 1 + clears_output  # --split-k replaces it.
  block_rows: 1 + 15 * shuffled
require:
  - N % tile_n == 0
  - K % 64 == 0
  - split_k <= min(16, K / 64)
  - split_k == 1 || takes_bias
  - split_k > 1 || !clears_output
buffers:
  A: {type: bf16, shape: [M, K]}
  # A shuffled B is stored in blocks of 16 rows, 16 bytes of each row in turn.
  B: {type: bf16, shape: [N, K], view: [N / block_rows, block_rows, K / 8, 8], order: [0, 2, 1, 3]}
  bias: {type: bf16, shape: [N], range: [-3 * takes_bias, 3 * takes_bias]}
  D: {type: bf16, shape: [M, N], role: output, value: 1000 * (split_k == 1 || clears_output)}
  semaphores: {type: u32, shape: [1024], role: scratch}
launches:
  - grid: [N / tile_n, "ceil_div(M, tile_m)", split_k]
    block: 256
    arguments:
      - {offset: 0, pointer: D}
      - {offset: 16, pointer: null}
      - {offset: 32, pointer: A}
      - {offset: 48, pointer: B}
      - {offset: 64, f32: 1}        # alpha
      - {offset: 96, u32: 2 * N}    # Row strides in bytes: D, C, A, B.
      - {offset: 128, u32: 2 * N}
      - {offset: 160, u32: 2 * K}
      - {offset: 192, u32: 2 * K}
      - {offset: 224, u32: M}
      - {offset: 240, u32: N}
      - {offset: 256, u32: K}
      - {offset: 272, u32: split_k}
      - {offset: 288, u32: 1}       # D is bf16. For f32, give 0 and double its strides.
      - {offset: 304, pointer: bias}
      - {offset: 320, u32: takes_bias}
      - {offset: 336, pointer: semaphores}
      - {offset: 344, u64: 0}
reference: {op: gemm, a: "A[M, K]", b: "B[N, K]", d: "D[M, N]", bias: "bias[N]", accumulate: bf16}
