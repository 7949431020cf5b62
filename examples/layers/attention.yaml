version: 1
kernel: attention
sizes: {seq: 5, kv_seq: 40, heads: 4, kv_heads: 2}
constants:
  page_count: ceil_div(kv_seq, 16)
require: [seq <= kv_seq, heads % kv_heads == 0]
buffers:
  Q: {type: f16, shape: [seq, heads, 64], range: [-2, 2]}
  K: {type: f16, shape: [page_count, 16, kv_heads, 64], range: [-2, 2], times: 0.5}
  V: {type: f16, shape: [page_count, 16, kv_heads, 64], range: [-4, 4]}
  table: {type: u32, shape: [page_count], value: page_count - 1 - index}
  O: {type: f16, shape: [seq, heads, 64], role: output}
  LSE: {type: f32, shape: [seq, heads], role: output}
launches:
  - grid: [seq, heads]
    block: 64
    arguments:
      out: O
      lse: LSE
      q: Q
      k: K
      v: V
      pages: table
      queries: seq
      keys: kv_seq
      heads: heads
      kv_heads: kv_heads
      scale: 1 / sqrt(64)
reference:
  op: attention
  heads: heads
  kv_heads: kv_heads
  channels: 64
  queries: seq
  keys: kv_seq
  causal: 1
  probabilities: f16
  q: Q[query, head, channel]
  k: K[table[key / 16], key % 16, head, channel]
  v: V[table[key / 16], key % 16, head, channel]
  o: O[query, head, channel]
  lse: LSE[query, head]
