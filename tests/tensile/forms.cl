// A small GEMM in each form that today's TensileLite launches, written from its host code and not from wavegate's
// planner. forms.py gives the name, `struct Arguments` and a macro for each feature. A is transposed and B is not.
#define TILE 8
#ifndef DEPTH
#define DEPTH 8
#endif

typedef struct Arguments Arguments;

static uint Tiles(uint size) { return (size + TILE - 1) / TILE; }

static float Small(uint bits, uint exponent_bits, uint mantissa_bits) {
  const uint exponent = bits >> mantissa_bits & ((1 << exponent_bits) - 1);
  const uint mantissa = bits & ((1 << mantissa_bits) - 1);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const float size = __builtin_ldexpf(exponent == 0 ? mantissa : mantissa + (1 << mantissa_bits),
                                      (exponent == 0 ? 1 : (int)exponent) - bias - (int)mantissa_bits);
  return (bits >> (exponent_bits + mantissa_bits) & 1) != 0 ? -size : size;
}

static float Element(global const uchar* matrix, uint index) {
#ifdef EXPONENT_BITS
  const uint width = 1 + EXPONENT_BITS + MANTISSA_BITS;
  uint bits = matrix[index * width / 8];
  if (index * width % 8 + width > 8) bits |= matrix[index * width / 8 + 1] << 8;
  return Small(bits >> index * width % 8, EXPONENT_BITS, MANTISSA_BITS);
#else
  return ((global const float*)matrix)[index];
#endif
}

#ifdef MX
static float Scale(global const uchar* scales, uint stride, uint rows, uint row, uint k) {
  const uint block = k / 32;
#if MX == 1  // HostPreSwizzle
  const uint index = row / 32 * 32 * stride + block / 8 * 256 + block % 4 * 64 + row % 16 * 4 + block % 8 / 4 * 2 +
                     row % 32 / 16;
#elif MX == 2  // InMemorySwizzle
  const uint index = (block / 4 * rows + row) * 4 + block % 4;
#else
  const uint index = row * stride + block;
#endif
  return as_float((uint)scales[index] << 23);
}
#endif

static float FromA(Arguments p, uint batch, uint m, uint k) {
  const uint start = batch * p.strideA1;
#if defined(SWIZZLED)
  return Element(p.A, start + m / 16 * 16 * p.strideA0 + k / 4 * 64 + m % 16 * 4 + k % 4);
#elif defined(SPARSE)
#if SPARSE == 1
  const uint byte = p.MetaData[batch * p.strideMetadata1 + k / 8 * p.strideMetadata0 + m];
#else
  const uint byte = p.MetaData[batch * p.strideMetadata1 + m * p.strideMetadata0 + k / 8];
#endif
  const uint pair = byte >> (k & 4);
  const uint first = start + m * p.strideA0 + k / 4 * 2;
  return (pair & 3) == k % 4 ? Element(p.A, first) : (pair >> 2 & 3) == k % 4 ? Element(p.A, first + 1) : 0;
#elif defined(MX)
  return Element(p.A, start + m * p.strideA0 + k) *
         Scale(p.MXSA + batch * p.strideMXSA1, p.strideMXSA0, p.SizesFree0, m, k);
#else
  return Element(p.A, start + m * p.strideA0 + k);
#endif
}

static float FromB(Arguments p, uint batch, uint n, uint k) {
  const float element = Element(p.B, batch * p.strideB1 + n * p.strideB0 + k);
#ifdef MX
  return element * Scale(p.MXSB + batch * p.strideMXSB1, p.strideMXSB0, p.SizesFree1, n, k);
#else
  return element;
#endif
}

typedef struct {
  uint m, n, batch;
  bool is_inside;
} Place;

static Place PlaceIn(Arguments p, uint tile) {
  const uint item = __builtin_amdgcn_workitem_id_x();
  const uint across = Tiles(p.SizesFree0), down = Tiles(p.SizesFree1);
  Place place = {tile % across * TILE + item % TILE, tile / across % down * TILE + item / TILE, tile / across / down};
  place.is_inside = place.m < p.SizesFree0 && place.n < p.SizesFree1;
  return place;
}

// Over the iterations from `first` up to `last`.
static float Sum(Arguments p, Place place, uint first, uint last) {
  float sum = 0;
#pragma nounroll
  for (uint k = first * DEPTH; place.is_inside && k < last * DEPTH && k < p.SizesSum0; ++k)
    sum += FromA(p, place.batch, place.m, k) * FromB(p, place.batch, place.n, k);
  return sum;
}

static void Finish(Arguments p, Place place, float sum) {
  if (!place.is_inside) return;
  const uint at = place.batch * p.strideD1 + place.n * p.strideD0 + place.m;
  float result = p.alpha * sum;
#ifndef NO_BETA
  if (p.beta != 0) result += p.beta * ((global float*)p.C)[place.batch * p.strideC1 + place.n * p.strideC0 + place.m];
#endif
#ifdef GATE
  const float gate = ((global float*)p.gate)[place.batch * p.strideG1 + place.n * p.strideG0 + place.m];
  result = gate * result + gate;
#endif
#ifdef STOCHASTIC
  p.D[at] = __builtin_amdgcn_cvt_sr_fp8_f32(__builtin_amdgcn_fmed3f(result, -448, 448), (p.RNDSeed + at) * 0x2c1b3c6d, 0, 0);
#else
  ((global float*)p.D)[at] = result;
#endif
}

#if defined(STREAM_K) || defined(QUEUES)
// A workgroup is one wave.
static void HandOver(Arguments p, global uint* flags, uint slot, float sum) {
  ((global float*)p.AddressWS)[slot * TILE * TILE + __builtin_amdgcn_workitem_id_x()] = sum;
  __scoped_atomic_store_n(flags + slot, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}

static float TakeOver(Arguments p, global uint* flags, uint slot) {
  while (__scoped_atomic_load_n(flags + slot, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE) == 0) {}
  return ((global float*)p.AddressWS)[slot * TILE * TILE + __builtin_amdgcn_workitem_id_x()];
}

static void DrainQueue(Arguments p, uint tiles, uint items, uint split_tiles, uint parts, uint per_part) {
  global uint* counters = (global uint*)p.AddressFlags;
  global uint* flags = counters + 8 * 32;
  const uint queue = __builtin_amdgcn_workgroup_id_x() % 8;
  for (;;) {
    uint turn = 0;
    if (__builtin_amdgcn_workitem_id_x() == 0)
      turn = __scoped_atomic_fetch_add(counters + queue * 32, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    const uint item = __builtin_amdgcn_readfirstlane(turn) * 8 + queue;
    if (item >= items) return;
    const uint whole = tiles - split_tiles, slot = item - whole;
    const Place place = PlaceIn(p, item < whole ? item : whole + slot / parts);
    const uint part = slot % parts;
    float sum = item < whole ? Sum(p, place, 0, p.ItersPerTile) : Sum(p, place, part * per_part, (part + 1) * per_part);
    if (item >= whole && part + 1 < parts) {
      HandOver(p, flags, slot, sum);
      continue;
    }
    for (uint earlier = 0; item >= whole && earlier < part; ++earlier) sum += TakeOver(p, flags, slot - part + earlier);
    Finish(p, place, sum);
  }
}
#endif

#ifdef STREAM_K
static void LeavePart(Arguments p, uint tiles) {
  const uint group = __builtin_amdgcn_workgroup_id_x(), part = group % p.skTiles;
  const Place place = PlaceIn(p, group / p.skTiles);
  const float sum =
      Sum(p, place, part * p.SKItersPerWG, part + 1 == p.skTiles ? p.ItersPerTile : (part + 1) * p.SKItersPerWG);
  if (place.is_inside)
    ((global float*)p.D)[(part * p.SizesFree2 + place.batch) * p.strideD1 + place.n * p.strideD0 + place.m] = sum;
}

static void ShareIterations(Arguments p, uint tiles) {
  const uint group = __builtin_amdgcn_workgroup_id_x(), whole = tiles - p.skTiles;
  for (uint tile = group; tile < whole; tile += p.skGrid)
    Finish(p, PlaceIn(p, tile), Sum(p, PlaceIn(p, tile), 0, p.ItersPerTile));
  const uint extra = p.skTiles * p.ItersPerTile - p.SKItersPerWG * p.skGrid;
#define START(group) ((group) * p.SKItersPerWG + ((group) < extra ? (group) : extra))
  for (uint at = START(group); at < START(group + 1);) {
    const uint tile = (ulong)((uint)((ulong)at * p.MagicNumberItersPerTile >> 32) + (p.MagicShiftItersPerTile >> 31) * at) >>
                      (p.MagicShiftItersPerTile & 63);
    const uint first = tile * p.ItersPerTile, end = first + p.ItersPerTile;
    const uint stop = end < START(group + 1) ? end : START(group + 1);
    const Place place = PlaceIn(p, whole + tile);
    float sum = Sum(p, place, at - first, stop - first);
    if (at != first) HandOver(p, (global uint*)p.AddressFlags, group, sum);
    for (uint next = group + 1; at == first && START(next) < end; ++next)
      sum += TakeOver(p, (global uint*)p.AddressFlags, next);
    if (at == first) Finish(p, place, sum);
    at = stop;
  }
}
#endif

kernel __attribute__((reqd_work_group_size(TILE * TILE, 1, 1))) void NAME(Arguments p) {
  const uint tiles = Tiles(p.SizesFree0) * Tiles(p.SizesFree1) * p.SizesFree2;
  uint tile = __builtin_amdgcn_workgroup_id_x();
#if defined(PERSISTENT)
  for (; tile < tiles; tile += p.PersistentGrid) Finish(p, PlaceIn(p, tile), Sum(p, PlaceIn(p, tile), 0, p.ItersPerTile));
#elif defined(QUEUES)
  DrainQueue(p, tiles, p.TotalItems, p.SKTiles, p.SKSplit, p.SKItersPerWI);
#elif defined(STREAM_K)
  if ((p.MagicShiftItersPerTile >> 30 & 1) != 0) {
    DrainQueue(p, tiles, p.MagicNumberItersPerTile, p.MagicShiftItersPerTile & 0xffffff, p.SKItersPerWG, p.skGrid);
  } else if (p.AddressFlags == 0) {
    LeavePart(p, tiles);
  } else {
    ShareIterations(p, tiles);
  }
#else
#ifdef AUTOMATIC_MAPPING
  // Workgroups go round the chiplets, so this gives each chiplet a run of tiles. Other fields must be as usual.
  const uint chiplets = p.kernelinfo1 >> 10 & 15, share = p.numWG / chiplets;
  if ((p.kernelinfo1 & 0x3ff) == 0 || p.kernelinfo1 >> 14 != 0 || chiplets == 0) return;
  if (tile < share * chiplets) tile = tile % chiplets * share + tile / chiplets;
#endif
  Finish(p, PlaceIn(p, tile), Sum(p, PlaceIn(p, tile), 0, (p.SizesSum0 + DEPTH - 1) / DEPTH));
#endif
}
