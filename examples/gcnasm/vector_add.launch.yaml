# vector_add_asm/vector_add_kernel.s of carlushuang/gcnasm. The source names no target, so give --arch gfx942.
version: 1
kernel: vector_add_kernel
constants:
  count: 10000
  compute_units: 8  # One persistent workgroup on each. --compute-units replaces it.
buffers:
  A: {type: f32, shape: [count]}
  B: {type: f32, shape: [count]}
  C: {type: f32, shape: [count], role: output, expect: A + B}
launches:
  - grid: compute_units
    block: 256
    arguments: [pointer: A, pointer: B, pointer: C, u32: count, u32: 256 * compute_units]
