version: 1
kernel: gemm
shapes: [768x512x1024]
require: [M % 256 == 0, N % 256 == 0, K % 32 == 0]
buffers:
  A: {type: f32, shape: [M, K]}
  B: {type: f32, shape: [N, K]}
  C: {type: f32, shape: [M, N], role: output}
launches:
  - grid: (M / 256) * (N / 256)
    block: 256
    arguments: [pointer: A, pointer: B, pointer: C, u32: N, u32: K]
reference: {op: gemm, a: "A[M, K]", b: "B[N, K]", d: "C[M, N]"}
