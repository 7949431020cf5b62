version: 1
kernel: stream_k_wave{wave}
# Five workgroups do not divide the tiles of the first two shapes, so those need the handoff.
shapes: [64x96x128, 32x32x256, 160x32x64]
constants:
  stream_k_grid: 5  # --stream-k-grid replaces it.
  iterations: (M / 32) * (N / 32) * (K / 16)
require: [M % 32 == 0, N % 32 == 0, K % 16 == 0, stream_k_grid <= iterations]
buffers:
  A: {type: f16, shape: [M, K]}
  B: {type: f16, shape: [N, K]}
  D: {type: f32, shape: [M, N], role: output}
  partials: {type: f32, shape: [stream_k_grid, 32, 32], role: scratch, fill: poison}
  flags: {type: u32, shape: [stream_k_grid], role: output, fill: zero, expect: 0}
launches:
  - grid: stream_k_grid
    block: 4 * wave
    arguments:
      - pointer: A
      - pointer: B
      - pointer: D
      - pointer: partials
      - pointer: flags
      - u32: N
      - u32: K
      - u32: iterations
      - u32: stream_k_grid
reference: {op: gemm, a: "A[M, K]", b: "B[N, K]", d: "D[M, N]"}
