// Kernels whose waits are mutated. They are never run. They use no library, so they build for any target.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define LANE __builtin_amdgcn_workitem_id_x()
#define ITEM (__builtin_amdgcn_workgroup_id_x() * 256 + LANE)

static void Barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#define KERNELS(T)                                                                                  \
  kernel void stencil_##T(global const T* in, global T* out, constant T* weights, int pitch) {      \
    T sum = 0;                                                                                      \
    for (int y = 0; y < 3; ++y) {                                                                   \
      for (int x = 0; x < 3; ++x) sum += weights[3 * y + x] * in[ITEM + y * pitch + 5 * x];         \
    }                                                                                               \
    out[ITEM] = sum;                                                                                \
  }                                                                                                 \
                                                                                                    \
  kernel void sparse_##T(global const int* rows, global const int* columns, global const T* values, \
                         global const T* x, global T* y) {                                          \
    T sum = 0;                                                                                      \
    _Pragma("unroll 2") for (int i = rows[ITEM]; i < rows[ITEM + 1]; ++i) {                         \
      sum += values[i] * x[columns[i]];                                                             \
    }                                                                                               \
    y[ITEM] += sum;                                                                                 \
  }                                                                                                 \
                                                                                                    \
  kernel void tiled_##T(global const T* a, global const T* b, global T* c, int n) {                 \
    local T tile[2][256];                                                                           \
    T sum = 0, next_a = a[ITEM], next_b = b[ITEM];                                                  \
    for (int k = 1; k < n; ++k) {                                                                   \
      tile[0][LANE] = next_a;                                                                       \
      tile[1][LANE] = next_b;                                                                       \
      Barrier();                                                                                    \
      next_a = a[ITEM + k * n];                                                                     \
      next_b = b[ITEM * n + k];                                                                     \
      for (int i = 0; i < 8; ++i) sum += tile[0][LANE % 16 + 16 * i] * tile[1][LANE / 16 + 17 * i]; \
      Barrier();                                                                                    \
    }                                                                                               \
    c[ITEM] = sum;                                                                                  \
  }                                                                                                 \
                                                                                                    \
  kernel void branchy_##T(global const T* a, global const T* b, global const int* tags,             \
                          global T* out, int mode) {                                                \
    T value = a[ITEM];                                                                              \
    if (tags[ITEM] > 3) {                                                                           \
      value = b[ITEM] * b[ITEM + 77];                                                               \
    } else if (mode == 2) {                                                                         \
      out[ITEM + 4096] = a[tags[ITEM + 1]];                                                         \
    }                                                                                               \
    if (mode > 5) value += b[mode];                                                                 \
    out[ITEM] = value;                                                                              \
  }

KERNELS(float)
KERNELS(double)
KERNELS(half)
KERNELS(uchar)
KERNELS(float4)
KERNELS(short2)

kernel void histogram(global const uint* keys, global uint* counts, global uint* tickets, int n) {
  local uint bins[256];
  bins[LANE] = 0;
  Barrier();
  uint earlier = 0;
  for (int i = ITEM; i < n; i += 4096) earlier += __atomic_fetch_add(&bins[keys[i] & 255], 1, __ATOMIC_RELAXED);
  Barrier();
  tickets[ITEM] = earlier + __atomic_fetch_add(&counts[LANE], bins[LANE], __ATOMIC_RELAXED);
}

kernel void shuffle(global float* data) {
  float value = data[ITEM];
  for (int step = 1; step < 32; step *= 2) {
    value += as_float(__builtin_amdgcn_ds_bpermute((LANE ^ step) * 4, as_int(value)));
    value *= as_float(__builtin_amdgcn_update_dpp(0, as_int(value), 0xb1, 15, 15, true));
  }
  data[ITEM] = __builtin_amdgcn_rcpf(value) + as_float(__builtin_amdgcn_readfirstlane(as_int(value))) / value;
}

kernel void either_memory(global int* far, global int* out, int is_near) {
  local int near[512];
  near[LANE] = far[ITEM];
  Barrier();
  generic int* source = is_near > LANE ? (generic int*)near : (generic int*)far;
  out[ITEM] = source[LANE] * source[LANE + 99] + far[ITEM + 7];
}

kernel void scratch(global const int* in, global int* out) {
  int table[96];
  _Pragma("unroll 4") for (int i = 0; i < 96; ++i) table[i] = in[ITEM * i];
  out[ITEM] = table[in[ITEM] % 96] - table[in[ITEM + 1] % 96];
}

__attribute__((noinline)) static float Lookup(global const float* table, int i) {
  return table[i] * table[2 * i + 1];
}

kernel void calls(global const float* table, global const int* in, global float* out) {
  const float kept = out[ITEM];
  out[ITEM] = kept + Lookup(table, in[ITEM]) + Lookup(table + 64, in[ITEM + 3]);
}

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
kernel void matrix(global const half4* a, global const half4* b, global float4* c, global float16* d, int n) {
  float4 small = c[ITEM];
  float16 large = d[ITEM];
  for (int k = 0; k < n; ++k) {
    const half4 x = a[ITEM + k * n], y = b[ITEM + k * n];
    small = __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, small * 5, 0, 0, 0);
    small = __builtin_amdgcn_mfma_f32_4x4x4f16(y * x, x, small * 3, 0, 0, 0);
    large = __builtin_amdgcn_mfma_f32_32x32x2f32(small.x, small.y, large * 5, 0, 0, 0);
    large = __builtin_amdgcn_mfma_f32_32x32x8f16(x, y + y, large * 3, 0, 0, 0);
  }
  c[ITEM] = small * large.s0123;
  d[ITEM] = large;
}
#endif
