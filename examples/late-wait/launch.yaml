version: 1
kernel: gemm
require: [K % 4 == 0]
buffers:
  A: {type: f32, shape: [batch, M, K]}
  B: {type: f32, shape: [batch, N, K]}
  D: {type: f32, shape: [batch, M, N], role: output}
launches:
  - grid: ["ceil_div(N, 32)", "ceil_div(M, 32)", batch]
    block: 256
    arguments:
      - pointer: A
      - pointer: B
      - pointer: D
      - u32: M
      - u32: N
      - u32: K
reference:
  op: gemm
  a: A[batch, M, K]
  b: B[batch, N, K]
  d: D[batch, M, N]
  multiply: bf16
