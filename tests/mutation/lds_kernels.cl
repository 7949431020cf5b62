// The usual ways in which compiled code shares LDS. All are free of races.
#define SIZE 256
#define KERNEL(name) \
  __kernel __attribute__((reqd_work_group_size(SIZE, 1, 1))) void name(__global const int* in, __global int* out)
#define ID ((int)__builtin_amdgcn_workitem_id_x())
#define GROUP ((int)__builtin_amdgcn_workgroup_id_x())
#define RESULT out[GROUP * SIZE + ID]
// Unknown to the static pass. Replay reads 0 from every buffer.
#define UNKNOWN(value) ((value) + in[GROUP])
#define BARRIER()                                          \
  do {                                                     \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
    __builtin_amdgcn_s_barrier();                          \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
  } while (0)

KERNEL(reverse) {
  __local int tile[SIZE];
  tile[ID] = in[ID] + ID;
  BARRIER();
  RESULT = tile[SIZE - 1 - ID];
}

KERNEL(guarded_reverse) {
  __local int tile[SIZE];
  const int count = UNKNOWN(100000);
  if (GROUP * SIZE + ID < count) tile[ID] = in[ID] + ID;
  BARRIER();
  if (GROUP * SIZE + ID < count) RESULT = tile[SIZE - 1 - ID];
}

KERNEL(unrolled_tree) {
  __local int sums[SIZE];
  sums[ID] = in[ID] + ID;
  BARRIER();
#pragma unroll
  for (int half_size = SIZE / 2; half_size > 0; half_size /= 2) {
    if (ID < half_size) sums[ID] += sums[ID + half_size];
    BARRIER();
  }
  RESULT = sums[0];
}

KERNEL(rolled_tree) {
  __local int sums[SIZE];
  sums[ID] = in[ID] + ID;
  BARRIER();
#pragma nounroll
  for (int half_size = SIZE / 2; half_size > 0; half_size /= 2) {
    if (ID < half_size) sums[ID] += sums[ID + half_size];
    BARRIER();
  }
  RESULT = sums[0];
}

KERNEL(interleaved_tree) {
  __local int sums[SIZE];
  sums[ID] = in[ID] + ID;
  BARRIER();
#pragma nounroll
  for (int step = 1; step < SIZE; step *= 2) {
    if ((ID & (2 * step - 1)) == 0) sums[ID] += sums[ID + step];
    BARRIER();
  }
  RESULT = sums[0];
}

KERNEL(scan) {
  __local int sums[SIZE];
  sums[ID] = in[ID] + ID;
  BARRIER();
#pragma unroll
  for (int step = 1; step < SIZE; step *= 2) {
    const int before = ID >= step ? sums[ID - step] : 0;
    BARRIER();
    sums[ID] += before;
    BARRIER();
  }
  RESULT = sums[ID] + sums[SIZE - 1];
}

KERNEL(transpose) {
  __local int tile[32][33];
  const int column = ID % 32;
  for (int row = ID / 32; row < 32; row += SIZE / 32) tile[row][column] = in[row * 32 + column] + ID;
  BARRIER();
  int sum = 0;
  for (int row = ID / 32; row < 32; row += SIZE / 32) sum += tile[column][row];
  RESULT = sum;
}

KERNEL(tiled_product) {
  __local int a[16][16], b[16][16];
  const int row = ID / 16, column = ID % 16, tiles = UNKNOWN(3);
  int sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    a[row][column] = in[ID] + tile + ID;
    b[row][column] = in[SIZE + ID] - tile - ID;
    BARRIER();
    for (int k = 0; k < 16; ++k) sum += a[row][k] * b[k][column];
    BARRIER();
  }
  RESULT = sum;
}

KERNEL(double_buffer) {
  __local int buffer[2][SIZE];
  const int trips = UNKNOWN(5);
  int sum = 0;
  buffer[0][ID] = ID;
  BARRIER();
#pragma nounroll
  for (int k = 0; k < trips; ++k) {
    buffer[(k + 1) & 1][ID] = in[ID] + k + ID;
    sum += buffer[k & 1][SIZE - 1 - ID];
    BARRIER();
  }
  RESULT = sum;
}

KERNEL(three_stages) {
  __local int buffer[3][SIZE];
  const int trips = UNKNOWN(7);
  int sum = 0;
#pragma nounroll
  for (int k = 0, stage = 0; k < trips; ++k, stage = stage == 2 ? 0 : stage + 1) {
    buffer[stage][ID] = in[ID] + k + ID;
    BARRIER();
    sum += buffer[stage][(ID + 64) % SIZE];
  }
  RESULT = sum;
}

KERNEL(strided_fill) {
  __local int table[1000];
  const int count = UNKNOWN(1000);
  for (int i = ID; i < count; i += SIZE) table[i] = in[i] + i;
  BARRIER();
  RESULT = table[999 - ID] + table[SIZE - 1 - ID];
}

KERNEL(histogram) {
  __local int bins[SIZE];
  bins[ID] = 0;
  BARRIER();
  const int count = UNKNOWN(700);
  for (int i = ID; i < count; i += SIZE)
    __scoped_atomic_fetch_add(&bins[(in[i] + 7 * i) & (SIZE - 1)], 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  BARRIER();
  RESULT = bins[ID];
}

KERNEL(stencil) {
  __local int line[SIZE + 2];
  int value = in[ID] + ID;
  for (int step = UNKNOWN(3); step > 0; --step) {
    line[ID + 1] = value;
    if (ID == 0) line[0] = step;
    if (ID == SIZE - 1) line[SIZE + 1] = -step;
    BARRIER();
    value = line[ID] + 2 * line[ID + 1] + line[ID + 2];
    BARRIER();
  }
  RESULT = value;
}

KERNEL(broadcast) {
  __local int next;
  int sum = 0;
  for (int round = UNKNOWN(3); round > 0; --round) {
    if (ID == 0) next = in[round] + round;
    BARRIER();
    sum += next * ID;
    BARRIER();
  }
  RESULT = sum;
}

KERNEL(bitonic_sort) {
  __local int keys[SIZE];
  int key = in[ID] + ID * 37 % 101;
  for (int run = 2; run <= SIZE; run *= 2) {
#pragma nounroll
    for (int distance = run / 2; distance > 0; distance /= 2) {
      keys[ID] = key;
      BARRIER();
      const int other = keys[ID ^ distance];
      if ((other < key) == (((ID & run) == 0) == ((ID & distance) == 0))) key = other;
      BARRIER();
    }
  }
  RESULT = key;
}

static __attribute__((noinline)) int Rotate(__local int* slots, int id, int value) {
  slots[id] = value;
  BARRIER();
  value = slots[(id + 65) % SIZE];
  BARRIER();
  return value;
}

KERNEL(through_calls) {
  __local int slots[SIZE];
  RESULT = Rotate(slots, ID, Rotate(slots, ID, in[ID] + ID) + 1);
}
