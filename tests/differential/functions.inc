// Functions that the host and every target must agree on. Each maps three 64-bit inputs to one result, and
// none has undefined behaviour. harness.inc defines the macros and the helpers.
EXPRESSION(add64, a + b - c)
EXPRESSION(mul64, a * b + c)
EXPRESSION(mul_wide, (u64)(u32)a * (u32)b + (u64)((i64)(i32)b * (i32)c))
EXPRESSION(mul_high, (u64)((unsigned __int128)a * b >> 64))
EXPRESSION(mul24, (u32)(a & 0xffffff) * (u32)(b & 0xffffff) + (u32)c + (u64)((i64)((i32)a >> 8) * ((i32)b >> 8)))
EXPRESSION(div32, pair((u32)a / ((u32)b >> (c & 31) | 1), (u32)a % ((u32)c | 1)))
EXPRESSION(div32_signed, pair((i32)a / ((i32)b >> (c & 15) & ~1 | 2), (i32)a % 1000))
EXPRESSION(div64, a / (b >> (c & 63) | 1) ^ (u64)((i64)c % ((i64)a >> 20 & ~1LL | 2)))
EXPRESSION(div16, pair((u16)a / (u16)(b | 1), (u8)a % (u8)(c | 1)))
EXPRESSION(shift32, pair((u32)a << (b & 31) ^ (u32)c >> (b >> 8 & 31), (i32)a >> (c & 31)))
EXPRESSION(shift64, a << (b & 63) ^ c >> (b >> 8 & 63) ^ (u64)((i64)a >> (c & 63)))
EXPRESSION(rotate, __builtin_rotateleft64(a, b) ^ __builtin_rotateright32(b, c) ^ __builtin_rotateleft16(c, a))
EXPRESSION(fields, pair((u32)a >> 5 & 0x7ff, (i32)((u32)b << 7) >> 19) ^ (c >> 30 & 0x3f) ^ ((u32)a >> (b & 15) & ((1U << (c & 15)) - 1)))
EXPRESSION(logic, (a & b | ~a & c) ^ ~(a ^ b) ^ (b & ~c) + (a | ~b) + ~(b & c))
EXPRESSION(count_bits, pair(__builtin_popcountll(a) + (__builtin_clzll(b | 1) << 8), __builtin_ctzll(c | 1ULL << 63) + (__builtin_clrsb((i32)a) << 8)))
EXPRESSION(reverse, __builtin_bitreverse64(a) ^ __builtin_bswap64(b) ^ __builtin_bswap16(c))
EXPRESSION(extremes, pair(MIN(MIN((i32)a, (i32)b), (i32)c), MAX(MIN((u32)a, 70000U), 12U)) + MAX(a, b) + (u64)MIN((i64)b, (i64)c))
EXPRESSION(compare, (a < b) | ((i64)a <= (i64)c) << 1 | ((u32)a == (u32)b) << 2 | ((i16)b > (i16)c) << 3 | ((u16)a >= (u16)c) << 4 | ((i8)a < (i8)b) << 5)
EXPRESSION(saturate, pair(ADD_SAT((i32)a, (i32)b) ^ SUB_SAT((i32)b, (i32)c), ADD_SAT((u32)a, (u32)c) ^ SUB_SAT((u32)b, (u32)c)))
EXPRESSION(narrow, pair((u16)((u32)(u16)a * (u16)b + (u16)c), (i16)((i16)a >> (b & 15)) + (i8)c * (u8)(a >> 8)))
EXPRESSION(absolute, pair(ABS((i32)a | 1), MAX((u32)a, (u32)b) - MIN((u32)a, (u32)b) + (u32)c))
EXPRESSION(short_vectors, AS(u64, AS(u16x4, a) * AS(u16x4, b) + (AS(u16x4, c) >> (AS(u16x4, b) & 15)) - AS(u16x4, a).yxwz))
EXPRESSION(short_extremes, AS(u64, MAX(AS(i16x4, a), AS(i16x4, b)) ^ ADD_SAT(AS(i16x4, b), AS(i16x4, c))) ^ AS(u64, SUB_SAT(AS(u16x4, a), AS(u16x4, c))))
EXPRESSION(byte_vectors, AS(u64, AS(u8x8, a) * AS(u8x8, b).s73164025 + (AS(u8x8, c) >> 3)))
EXPRESSION(byte_dot, (u32)((i8)a * (i8)b + (i8)(a >> 8) * (i8)(b >> 8) + (i8)(a >> 16) * (i8)(b >> 16) + (i8)(a >> 24) * (i8)(b >> 24)) + (u32)c)

EXPRESSION(float_arithmetic, pair(of_f32(f32(a) + f32(b) * f32(c)), of_f32(-f32(a) - ABS(f32(b)))))
EXPRESSION(float_fma, pair(of_f32(FMA(f32(a), f32(b), -f32(c))), of_f32(FMA(f32(a), 3.25f, f32(b)) + FMA(f32(b), f32(c), 0.3f))))
EXPRESSION(float_divide, pair(of_f32(f32(a) / f32(b)), of_f32(__builtin_sqrtf(ABS(f32(c))))))
EXPRESSION(float_round, pair(of_f32(__builtin_floorf(f32(a))) ^ of_f32(__builtin_ceilf(f32(b))), of_f32(__builtin_truncf(f32(c))) ^ of_f32(__builtin_rintf(f32(a))) ^ of_f32(__builtin_roundf(f32(b)))))
EXPRESSION(float_extremes, pair(of_f32(__builtin_fminf(f32(a), __builtin_fmaxf(f32(b), f32(c))) + 0.0f), of_f32(__builtin_fminf(__builtin_fmaxf(f32(a), 0.0f), 1.0f) + 0.0f)))
EXPRESSION(float_compare, (f32(a) < f32(b)) | (f32(a) != f32(c)) << 1 | !(f32(b) >= f32(c)) << 2 | __builtin_isnan(f32(a)) << 3 | __builtin_isnormal(f32(b)) << 4 | __builtin_isfinite(f64(c)) << 5 | (f64(a) > f64(b)) << 6 | (f16(a) <= f16(b)) << 7 | __builtin_isnormal(f16(c)) << 8)
EXPRESSION(float_exponent, pair(of_f32(__builtin_ldexpf(f32(a), (i8)b)), of_f32(__builtin_copysignf(f32(b), AS(float, (u32)c)))))
EXPRESSION(float_vectors, of_f32x2(FMA((f32x2){f32(a), f32(b)}, (f32x2){f32(c), f32(a)}.yx, -(f32x2){f32(b), f32(c)}) * 0.5f + (f32x2){f32(c), 2.0f}))
EXPRESSION(double_arithmetic, of_f64(FMA(f64(a), f64(b), -f64(c)) + f64(a) * 2.5 - ABS(f64(b))))
EXPRESSION(double_divide, of_f64(f64(a) / f64(b)) ^ of_f64(__builtin_floor(f64(c))) ^ of_f64(__builtin_fmax(f64(a), f64(c)) + 0.0))
EXPRESSION(half_arithmetic, pair(of_f16((half)(f16(a) * f16(b))), of_f16((half)(f16(c) - f16(a >> 16)))))
EXPRESSION(half_vectors, of_f16x2((f16x2){f16(a), f16(a >> 16)} * (f16x2){f16(b >> 16), f16(b)}) ^ of_f16x2((f16x2){f16(c), f16(c >> 16)} - (f16x2){f16(b), 1.0f16}) << 32)
EXPRESSION(half_mixed, pair(of_f32(FMA((float)f16(a), (float)f16(b >> 16), f32(c))), of_f16((half)f32(a))))
EXPRESSION(from_integers, pair(of_f32((float)(i32)a) ^ of_f32((float)(u8)(b >> 8)), of_f32((float)c) ^ of_f32((float)(i64)b)) ^ of_f64((double)(i64)a) ^ of_f16((half)(float)(i16)c))
EXPRESSION(to_integers, pair((i32)bounded(f32(a)), (u32)ABS(bounded(f32(b)))) + (u64)(i64)(bounded(f32(c)) * 1e6) + (u64)(i64)bounded(f32(a)))
EXPRESSION(between_floats, of_f64((double)f32(a)) ^ of_f32((float)f64(b)))

FUNCTION(loop, {
  for (u32 trip = 0; trip < (c & 15); ++trip) a = a % 3 == 0 ? a * 5 + b : a >> 1 ^ trip;
  return a;
})
FUNCTION(nested_exits, {
  for (u32 outer = 0; outer < (a & 7); ++outer) {
    for (u32 inner = 0; inner < (b & 7); ++inner) {
      c = c * 6364136223846793005ULL + inner;
      if (c >> 61 == 0) break;
      if (c >> 58 == 63) return c;
    }
  }
  return ~c;
})
FUNCTION(choice, {
  switch (a & 7) {
    case 0: return b + c;
    case 1: return b * 3;
    case 4: b ^= c;
    case 5: return b >> 3;
    default: return c;
  }
})
FUNCTION(constant_table, {
  static const u16 primes[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
  return primes[a & 15] * b;
})
FUNCTION(small_array, {
  u32 words[8];
  for (u32 i = 0; i < 8; ++i) words[i] = (u32)(a >> i * 4);
  words[b & 7] += 77;
  return pair(words[c & 7], words[b >> 3 & 7]);
})
FUNCTION(private_memory, {
  volatile i8 bytes[96];
  volatile u64 words[20];
  for (u32 i = 0; i < 96; ++i) bytes[i] = (i8)(a >> i % 57);
  for (u32 i = 0; i < 20; ++i) words[i] = b * i;
  return (u64)bytes[b % 96] + words[c % 20];
})
FUNCTION(calls, {
  u64 local[3] = {a, b, c};
  const u64 first = through_pointer(local, a % 3);
  return first + through_pointer(local, b % 3) * 3;
})
