# The kernels in hsa/gfx950/f4gemm of ROCm/aiter: MXFP4, with a power of two for each 32 elements along K.
version: 1
kernel: "*f4gemm_bf16_per1x32Fp4_*BpreShuffle_{tile_m}x{tile_n}E"
shapes: [300x512x1280, 32x1024x512]
constants:
  plain_b: {kernel_matches: "*noBpreShuffle*"}
  can_split: {kernel_matches: ["*_BpreShuffle_256x256E", "*_BpreShuffle_128x512E"]}
  split_k: 1  # --split-k replaces it.
  block_rows: if(plain_b, 1, 16)
  a_rows: round_up(M, 256)
  b_rows: round_up(N, 256)
  blocks: K / 32
require:
  - N % 16 == 0
  - K % (256 * split_k) == 0
  - split_k == 1 || can_split && (split_k & (split_k - 1)) == 0
buffers:
  A: {type: fp4, shape: [M, K]}
  # A shuffled B is stored in blocks of 16 rows, 16 bytes of each row in turn.
  B: {type: fp4, shape: [N, K], view: [N / block_rows, block_rows, blocks, 32], order: [0, 2, 1, 3]}
  # Scales are stored in tiles of 32 rows by 8 blocks, so that a lane loads its four as one word.
  a_scales: {type: e8m0, shape: [a_rows, blocks], view: [a_rows / 32, 2, 16, blocks / 8, 2, 4], order: [0, 3, 5, 2, 4, 1]}
  b_scales: {type: e8m0, shape: [b_rows, blocks], view: [b_rows / 32, 2, 16, blocks / 8, 2, 4], order: [0, 3, 5, 2, 4, 1]}
  D: {type: bf16, shape: ["round_up(M, 32)", N], role: output, fill: {zero: split_k > 1, poison: otherwise}}
launches:
  - grid: ["ceil_div(N, tile_n)", "ceil_div(M, tile_m)", split_k]
    block: 256
    arguments:
      D: D
      C: null
      A: A
      B: B
      alpha: 1.0
      beta: 0.0
      strideC0: N  # D's too. Strides count elements.
      strideA0: K
      strideB0: K
      Mdim: M
      Ndim: N
      Kdim: K
      ScaleA: a_scales
      ScaleB: b_scales
      strideScaleA0: blocks
      strideScaleB0: blocks
      log2_k_split?: {u32: log2(split_k)}
reference:
  op: gemm
  a: A[M, K]
  b: B[N, K]
  d: D[M, N]
  a_blocks: a_scales[M, K / 32]
  b_blocks: b_scales[N, K / 32]
  accumulate: {bf16: split_k > 1, f32: otherwise}
