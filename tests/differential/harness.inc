// Runs the functions of FUNCTIONS, a file of EXPRESSION and FUNCTION entries, on the host or on a GPU target.
// Results are laid out by function, then by input.
typedef unsigned long long u64;
typedef long long i64;
typedef unsigned u32;
typedef int i32;
typedef unsigned short u16;
typedef short i16;
typedef unsigned char u8;
typedef signed char i8;
typedef _Float16 half;
typedef u16 u16x4 __attribute__((ext_vector_type(4)));
typedef i16 i16x4 __attribute__((ext_vector_type(4)));
typedef u8 u8x8 __attribute__((ext_vector_type(8)));
typedef float f32x2 __attribute__((ext_vector_type(2)));
typedef half f16x2 __attribute__((ext_vector_type(2)));

#define AS(type, value) (((union { __typeof__(value) from; type to; }){value}).to)
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define ABS __builtin_elementwise_abs
#define FMA(...) __builtin_elementwise_fma(__VA_ARGS__)
#define ADD_SAT __builtin_elementwise_add_sat
#define SUB_SAT __builtin_elementwise_sub_sat

static u64 pair(u32 low, u32 high) { return (u64)high << 32 | low; }
// C leaves signalling NaNs and the bits of a NaN result open, so inputs are quiet and results all alike.
static float f32(u64 bits) { return AS(float, (u32)bits | (((u32)bits & 0x7fffffff) > 0x7f800000) << 22); }
static double f64(u64 bits) { return AS(double, bits | (u64)(bits << 1 > 0x7ffULL << 53) << 51); }
static half f16(u64 bits) { return AS(half, (u16)(bits | ((bits & 0x7fff) > 0x7c00) << 9)); }
static u32 of_f32(float value) { return value != value ? 1 : AS(u32, value); }
static u64 of_f64(double value) { return value != value ? 1 : AS(u64, value); }
static u32 of_f16(half value) { return value != value ? 1 : AS(u16, value); }
static u64 of_f32x2(f32x2 value) { return pair(of_f32(value.x), of_f32(value.y)); }
static u64 of_f16x2(f16x2 value) { return of_f16(value.x) | of_f16(value.y) << 16; }
static float bounded(float value) { return ABS(value) < 1e9f ? value : 3.5f; }

__attribute__((noinline)) static u64 through_pointer(u64* values, u32 index) {
  volatile u64 on_stack[2] = {values[index], index};
  values[2 - index] += 9;
  return on_stack[index & 1] ^ values[0];
}

#define EXPRESSION(name, ...) FUNCTION(name, { return __VA_ARGS__; })
#define FUNCTION(name, ...) static inline __attribute__((always_inline)) u64 name(u64 a, u64 b, u64 c) __VA_ARGS__
#include FUNCTIONS
#undef FUNCTION

// Each function loads its own inputs, so that the compiler treats it by itself.
#define FUNCTION(name, ...) \
  *results = name(inputs[0], inputs[1], inputs[2]); \
  results += count; \
  inputs += 3 * count;

#ifdef __AMDGPU__
#define GLOBAL __attribute__((address_space(1)))
#define CONSTANT __attribute__((address_space(4)))

__attribute__((amdgpu_kernel)) void per_lane(const GLOBAL u64* inputs, GLOBAL u64* results, u32 count) {
  const u32 index = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
  if (index >= count) return;
  inputs += 3 * index;
  results += index;
#include FUNCTIONS
}

// Inputs that a whole wave shares make the compiler use the scalar unit.
__attribute__((amdgpu_kernel)) void per_wave(const CONSTANT u64* inputs, GLOBAL u64* results, u32 count) {
  inputs += 3 * __builtin_amdgcn_workgroup_id_x();
  results += __builtin_amdgcn_workgroup_id_x();
#include FUNCTIONS
}
#else
static void one_input(const u64* inputs, u64* results, u32 count) {
#include FUNCTIONS
}

void on_host(const u64* inputs, u64* results, u32 count) {
  for (u32 index = 0; index < count; ++index) one_input(inputs + 3 * index, results + index, count);
}
#endif
