// A Stream-K GEMM for gfx942, gfx1100 and gfx1201: D[m][n] = sum over k of A[m][k] * B[n][k], from f16 to f32.
// M and N are multiples of 32, and K of 16. The workgroups share the iterations of all tiles evenly. One that
// starts in the middle of a tile hands its partial sums to the workgroup that began that tile.
//   clang-22 -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 stream_k.cl -o stream_k.co
//
// The handoff is in inline assembly, so that each of its six steps can be seen, and taken out.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define UNROLL _Pragma("unroll")

#if defined(__gfx942__)
#define KERNEL stream_k_wave64
#define WAVE 64
#define K_PER_LANE 4
#define MULTIPLY(a, b, sums) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, 0, 0, 0)
#define ROW(lane, i) ((lane) / 16 * 4 + (i))
#define DEVICE_STORE "sc1"
#define DEVICE_LOAD "sc1"
#define WAIT_FOR_STORES "s_waitcnt vmcnt(0)"
#define WAIT_FOR_LOADS "s_waitcnt vmcnt(0)"
#define BARRIER "s_barrier"
#elif defined(__gfx1100__)
#define KERNEL stream_k_wave32
#define WAVE 32
#define K_PER_LANE 16
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#define ROW(lane, i) ((i) * 2 + (lane) / 16)
#define DEVICE_STORE ""
#define DEVICE_LOAD "glc"
#define WAIT_FOR_STORES "s_waitcnt_vscnt null, 0"
#define WAIT_FOR_LOADS "s_waitcnt vmcnt(0)"
#define BARRIER "s_barrier"
#elif defined(__gfx1201__)
#define KERNEL stream_k_wave32
#define WAVE 32
#define K_PER_LANE 8
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#define ROW(lane, i) ((lane) / 16 * 8 + (i))
#define DEVICE_STORE "scope:SCOPE_DEV"
#define DEVICE_LOAD "scope:SCOPE_DEV"
#define WAIT_FOR_STORES "s_wait_storecnt 0"
#define WAIT_FOR_LOADS "s_wait_loadcnt 0"
#define BARRIER "s_barrier_signal -1\n s_barrier_wait -1"
#endif

#define SUMS (256 / WAVE)
typedef half operand __attribute__((ext_vector_type(K_PER_LANE)));
typedef float accumulator __attribute__((ext_vector_type(SUMS)));

#define RUN(text) __asm__ volatile(text ::: "memory")
#define STORE(address, value, scope) \
  __asm__ volatile("global_store_dword %0, %1, off " scope :: "v"(address), "v"(value) : "memory")
#define LOAD(value, address, scope) \
  __asm__ volatile("global_load_dword %0, %1, off " scope "\n" WAIT_FOR_LOADS : "=v"(value) : "v"(address) : "memory")

static void hand_over(accumulator sums, __global float* partials, __global uint* flag, uint item) {
  __asm__ volatile("s_nop 7" : "+v"(sums));  // The compiler leaves no wait states between an MFMA and inline assembly.
  UNROLL for (int i = 0; i < SUMS; i++) {
    STORE(partials + item * SUMS + i, sums[i], DEVICE_STORE);  // Step 1: the sums reach the whole device.
  }
  RUN(WAIT_FOR_STORES);                                        // Step 2: every wave's stores are done,
  RUN(BARRIER);                                                // and wave 0 knows it.
  if (item == 0) STORE(flag, 1, DEVICE_STORE);                 // Step 3: the flag reaches the whole device.
}

static accumulator take_over(__global const float* partials, __global uint* flag, uint item) {
  for (uint raised = 0; __builtin_amdgcn_readfirstlane(raised) == 0;) {
    LOAD(raised, flag, DEVICE_LOAD);                           // Step 4: no poll is served by a stale cache.
  }
  accumulator sums;
  UNROLL for (int i = 0; i < SUMS; i++) {
    float sum;
    LOAD(sum, partials + item * SUMS + i, DEVICE_LOAD);        // Step 5: nor are the sums.
    sums[i] = sum;
  }
  RUN(BARRIER);                                                // Step 6: every wave has seen the flag,
  if (item == 0) STORE(flag, 0, DEVICE_STORE);                 // so it can be lowered for the next launch.
  return sums;
}

// Each of the four waves computes 16x16 of a 32x32 tile.
__kernel __attribute__((reqd_work_group_size(4 * WAVE, 1, 1)))
void KERNEL(__global const half* A, __global const half* B, __global float* D, __global float* partials,
            __global uint* flags, uint N, uint K, uint total, uint grid) {
  uint item = __builtin_amdgcn_workitem_id_x(), group = __builtin_amdgcn_workgroup_id_x();
  uint lane = item % WAVE, wave = item / WAVE, per_tile = K / 16;
  uint end = (group + 1) * total / grid;

  for (uint next = group * total / grid; next < end;) {
    uint tile = next / per_tile, tile_start = tile * per_tile, tile_end = tile_start + per_tile;
    uint m = tile / (N / 32) * 32 + wave / 2 * 16, n = tile % (N / 32) * 32 + wave % 2 * 16;
    bool owns_tile = next == tile_start;
    accumulator sums = 0;
    for (; next < end && next < tile_end; next++) {
      uint k = (next - tile_start) * 16 + lane / 16 * K_PER_LANE % 16;
      sums = MULTIPLY(*(__global const operand*)(A + (m + lane % 16) * K + k),
                      *(__global const operand*)(B + (n + lane % 16) * K + k), sums);
    }
    if (!owns_tile) {
      hand_over(sums, partials + group * 1024, flags + group, item);
      continue;
    }
    for (uint other = group + 1; other * total / grid < tile_end; other++) {
      sums += take_over(partials + other * 1024, flags + other, item);
    }
    UNROLL for (int i = 0; i < SUMS; i++) D[(m + ROW(lane, i)) * N + n + lane % 16] = sums[i];
  }
}
