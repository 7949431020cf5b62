version: 1
kernel: gemm
shapes: [1024x1024x1024]
require: [M % 128 == 0, N % 128 == 0, K % 32 == 0]
buffers:
  A: {type: f16, shape: [M, K]}
  B: {type: f16, shape: [N, K]}
  C: {type: f32, shape: [M, N], role: output}
launches:
  - grid: (M / 128) * (N / 128)
    block: 256
    arguments: [pointer: A, pointer: B, pointer: C, u32: N, u32: K]
reference: {op: gemm, a: "A[M, K]", b: "B[N, K]", d: "C[M, N]"}
