# The kernels in hsa/*/mla of ROCm/aiter that decode with multi-head latent attention. All heads share one
# vector of 576 elements for each token, whose first 512 are also its value.
version: 1
kernel: ["*mla_a*", "*mla_dec_*"]
targets: [gfx9*]
# These have other arguments.
except: ["*_ps_page*", "*_nmE", "*_gqaratio32_msk0E", "*_gqaratio32_msk0_v2E"]
sizes: {context: 200, batch: 3}
constants:
  gfx942: {target_matches: gfx942}
  persistent: {kernel_matches: "*_psE"}
  compute_units: 2  # --compute-units replaces it.
  narrow_q: {kernel_matches: "*_a8w8_*"}
  narrow_kv: {kernel_matches: "*w8_*"}
  unmasked: {kernel_matches: ["*_msk0*", "*_qseqlen2_gqaratio8E"]}
  gives_lse: {kernel_matches: "*_lse_*"}
  # The heads and the query tokens that aiter gives each kernel.
  heads_8: {kernel_matches: ["*_gqaratio8*", "*_subQ16_mqa16_ps*"]}
  heads_32: {kernel_matches: ["*_gqaratio32*", "*_m32x1_*", "*_n32x1_*"]}
  heads_64: {kernel_matches: ["*_gqaratio64*", "*_m64x1_*"]}
  heads_128: {kernel_matches: ["*_qh128_*", "*_mqa128*"]}
  heads: if(heads_8, 8, if(heads_32, 32, if(heads_64, 64, if(heads_128, 128, 16))))
  seq_2: {kernel_matches: ["*_qseqlen2_*", "*_subQ16_mqa16_ps*"]}
  seq_4: {kernel_matches: ["*_qseqlen4_*", "*_m16x4_n16x1_*"]}
  seq_8: {kernel_matches: "*_qh16_m32x4_*"}
  seq: if(seq_2, 2, if(seq_4, 4, if(seq_8, 8, 1)))
  # These take the number of heads where the others take the rows of a tile.
  counts_heads: {kernel_matches: ["*_qseqlen4_gqaratio32*", "*_qseqlen4_gqaratio16*_v3_ps*", "*a16w16_qh8_qseqlen2_*"]}
  # Even with one split, these write f32.
  always_wide: {kernel_matches: ["*_subQ16_mqa16E", "*a16w16_qh8_qseqlen1_*"]}
  wide_on_gfx950: {kernel_matches: ["*_qh64_qseqlen4_gqaratio16E", "*_qh64_qseqlen4_gqaratio16_msk0E"]}
  wide: always_wide || wide_on_gfx950 && !gfx942
  shorter: 37  # Than the sequence before.
  tokens: batch * context - shorter * batch * (batch - 1) / 2
require: [context - shorter * (batch - 1) >= seq]
buffers:
  Q: {type: {bf16: "!narrow_q", fp8_fnuz: gfx942, fp8: otherwise}, shape: [batch * seq, heads, 576], range: [-2, 2]}
  KV: {type: &cached {bf16: "!narrow_kv", fp8_fnuz: gfx942, fp8: otherwise}, shape: [tokens, 576], range: [-2, 2], times: 0.5}
  q_scale: {type: f32, shape: [1], value: 0.75}
  kv_scale: {type: f32, shape: [1], value: 1.5}
  # A page holds one token.
  pages: {type: u32, shape: [tokens], value: tokens - 1 - index}
  last_page_lengths: {type: u32, shape: [batch], value: 1}
  kv_starts: {type: u32, shape: [batch + 1], value: index * context - shorter * index * (index - 1) / 2}
  starts: {type: u32, shape: [batch + 1], value: index * seq}
  # No sequence is split, so the kernels write the final result. Four that are not persistent then need its
  # address, although aiter passes null.
  split_starts: {type: u32, shape: [batch + 1], value: index}
  work_starts: {type: u32, shape: [compute_units + 1], value: index * batch / compute_units}
  # Its fields are the sequence, -1 for no partial result, its queries, its keys and the keys after those.
  work:
    type: i32
    shape: [batch, 8]
    axes: [s, field]
    value: >
      pick(field, s, -1, s * seq, (s + 1) * seq,
           s * context - shorter * s * (s - 1) / 2, (s + 1) * context - shorter * s * (s + 1) / 2, 0, 0)
  work_lists: {pointers: [work_starts, work]}
  partial: {type: f32, shape: [batch * seq, heads, 512], role: scratch}
  partial_lse: {type: f32, shape: [batch * seq, heads], role: scratch}
  O: {type: {f32: wide, bf16: otherwise}, shape: [batch * seq, heads, 512], role: output}
  LSE: {type: f32, shape: [batch * seq, heads], role: {output: gives_lse && persistent, scratch: otherwise}}
launches:
  - grid: ["if(persistent, compute_units, 1)", "if(persistent, 1, batch)"]
    block: 256
    # Most of the kernels' metadata has the names of another kernel's arguments.
    align: 16
    arguments:
      - pointer: {partial: persistent, O: otherwise}
      - pointer: partial_lse
      - pointer: Q
      - pointer: KV
      - pointer: kv_starts
      - pointer: pages
      - pointer: last_page_lengths
      - f32: 1 / sqrt(576)
      - u32: if(counts_heads, heads, heads * seq)
      - u32: 1                                    # Splits.
      - u32: (2 - narrow_q) * 576 * heads * seq   # Strides in bytes: a sequence's queries, and a page.
      - u32: (2 - narrow_kv) * 576
      - u32: 0                                    # The logarithm of a page's tokens.
      - pointer: starts
      - pointer: {work_lists: persistent, split_starts: otherwise}
      - pointer: O
      - pointer: {q_scale: narrow_q}
      - pointer: {kv_scale: narrow_kv}
      - u32: 1                                    # The result is bf16.
      - pointer: {LSE: gives_lse}
      - pointer: kv_starts                        # Context parallelism: all ranks' keys, the ranks, this one.
      - u32: 1
      - u32: 0
reference:
  op: attention
  sequences: batch
  heads: heads
  kv_heads: 1
  channels: 576
  value_channels: 512
  queries: seq
  keys: context - shorter * sequence
  causal: "!unmasked"
  probabilities: *cached
  q: Q[starts[sequence] + query, head, channel] * if(narrow_q, q_scale[0], 1)
  k: &latent KV[pages[kv_starts[sequence] + key], channel] * if(narrow_kv, kv_scale[0], 1)
  v: *latent
  o: O[starts[sequence] + query, head, channel]
  lse: {"LSE[starts[sequence] + query, head]": gives_lse && persistent}
