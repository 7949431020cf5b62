# The persistent paged attention kernels in hsa/*/pa of ROCm/aiter, whose workgroups each walk a list of work.
version: 1
kernel: "*PA_A16W8_BLK{page}_1TG_4W_{rows}mx1_64nx4_MTP_PS*"
# One older kernel has the name of a newer one, and other tables.
except: [argument: mblk]
sizes: {context: 1300, kv_heads: 2, batch: 2}
constants:
  gfx942: {target_matches: gfx942}
  per_page: {kernel_matches: "*_PS_PB*"}  # Otherwise each token has a scale.
  compute_units: 2  # --compute-units replaces it.
  group: if(rows == 40, 10, 16)
  seq: rows / group
  heads: kv_heads * group
  pages: ceil_div(context, page)
  scales: if(per_page, 1, page)
  works: batch * kv_heads
require: [context - batch >= seq, "ceil_div(context - batch, page) == pages"]
buffers:
  # With one magnitude, the kernels quantise the queries without loss.
  Q: {type: bf16, shape: [batch * seq, heads, 128], range: [-1, 1]}
  K:
    type: &cached {fp8_fnuz: gfx942, fp8: otherwise}
    shape: [batch * pages, kv_heads, page, 128]
    range: [-2, 2]
    view: [batch * pages * kv_heads, page, 8, 16]
    order: [0, 2, 1, 3]
  V:
    type: *cached
    shape: [batch * pages, kv_heads, page, 128]
    range: [-4, 4]
    view: [batch * pages * kv_heads, page / 16, 16, 128]
    order: [0, 1, 3, 2]
  k_scales: {type: f32, shape: [batch * pages, kv_heads, scales], range: [3, 5], times: 0.25}
  v_scales: {type: f32, shape: [batch * pages, kv_heads, scales], range: [3, 5], times: 0.25}
  table: {type: u32, shape: [batch, pages], value: batch * pages - 1 - index}
  lengths: {type: u32, shape: [batch], value: context - index}
  starts: {type: u32, shape: [batch + 1], value: index * seq}
  page_starts: {type: u32, shape: [batch + 1], value: index * pages}
  work_starts: {type: u32, shape: [compute_units + 1], value: index * works / compute_units}
  # A piece of work is a whole sequence for one KV head, so none leaves a partial result. Its fields are the
  # sequence, -1 for that, its queries, its pages, the pages after those, and its heads in two halves of a word.
  work:
    type: i32
    shape: [kv_heads, batch, 8]
    axes: [h, s, field]
    value: pick(field, s, -1, s * seq, (s + 1) * seq, s * pages, (s + 1) * pages, 0, (h + 1) * group << 16 | h * group)
  partial: {type: f32, shape: [1], role: scratch}
  O: {type: bf16, shape: [batch * seq, heads, 128], role: output}
launches:
  - grid: compute_units
    block: 256
    arguments:
      O: O
      Q: Q
      K: K
      V: V
      KVIndices: table
      CL: lengths
      KQ: k_scales
      VQ: v_scales
      sclg: 1.442695 / sqrt(128)  # The kernels take powers of 2.
      batch: kv_heads             # Despite its name.
      Qs: 2 * 128 * heads         # Strides are in bytes.
      Bs: 128 * page * kv_heads
      KVs: 128 * page
      mtp: seq - 1
      GQA: group
      QOPtr: starts
      KVPtr: page_starts
      WorkPtr: work_starts
      WorkInfo: work
      SplitO: partial
      SplitLSE: partial
      stride_Scale_blk?: 4 * scales
      stride_Scale_page?: 4 * scales * kv_heads
reference:
  op: attention
  sequences: batch
  heads: heads
  kv_heads: kv_heads
  channels: 128
  queries: seq
  keys: lengths[sequence]
  causal: 1
  probabilities: *cached
  q: Q[starts[sequence] + query, head, channel]
  k: K[table[sequence, key / page], head, key % page, channel] * k_scales[table[sequence, key / page], head, key % scales]
  v: V[table[sequence, key / page], head, key % page, channel] * v_scales[table[sequence, key / page], head, key % scales]
  o: O[starts[sequence] + query, head, channel]
