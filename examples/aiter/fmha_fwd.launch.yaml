# The forward attention kernels in hsa/*/fmha_v3_fwd of ROCm/aiter.
version: 1
kernel: "*fmha_fwd_hd{width}*"
# Those of fmha_v4_fwd have the same names, and other arguments.
except: ["*_i8fp8*", argument: _kernarg_raw]
sizes: {seq: 300, kv_seq: 333, heads: 2, group: 2, batch: 1}
shapes:
  - {seq: 300, kv_seq: 333}
  - {seq: 70, kv_seq: 70, group: 1, batch: 2}
constants:
  gfx942: {target_matches: gfx942}
  causal: {kernel_matches: "*_causal*"}
  quantised: {kernel_matches: "*_fp8*"}
  # These take sequences of different lengths. Here each is `shorter` tokens shorter than the one before.
  varying: {kernel_matches: "*_group*"}
  shorter: 5 * varying
  kv_heads: heads / group
  # gfx950's fp8 kernels read only the first of each buffer of scales.
  scales_vary: gfx942
  v_width: if(width == 256, 256, 128)
  bytes: 2 - quantised
  tile: if(width == 192, 128, 256)
  # Under a causal mask, a workgroup takes one tile from each end of the sequence.
  unpaired: gfx942 && width == 192
  tiles: ceil_div(ceil_div(seq, tile), 1 + (causal && !unpaired))
  tokens: batch * seq - shorter * batch * (batch - 1) / 2
  kv_tokens: batch * kv_seq - shorter * batch * (batch - 1) / 2
require:
  - heads % group == 0
  - min(seq, kv_seq) > shorter * (batch - 1)
  - "!quantised || (group & (group - 1)) == 0"
buffers:
  Q: {type: &input {bf16: "!quantised", fp8_fnuz: gfx942, fp8: otherwise}, shape: [tokens, heads, width], range: [-2, 2]}
  K: {type: *input, shape: [kv_tokens, kv_heads, width], range: [-2, 2], times: 0.5}
  V: {type: *input, shape: [kv_tokens, kv_heads, v_width], range: [-4, 4]}
  q_scales: {type: f32, shape: [batch, kv_heads], range: [3, 5], times: 0.25}
  k_scales: {type: f32, shape: [batch, kv_heads], range: [3, 5], times: 0.25}
  v_scales: {type: f32, shape: [batch, kv_heads], range: [1, 4]}
  starts: {type: u32, shape: [batch + 1], value: index * seq - shorter * index * (index - 1) / 2}
  kv_starts: {type: u32, shape: [batch + 1], value: index * kv_seq - shorter * index * (index - 1) / 2}
  O: {type: bf16, shape: [tokens, heads, v_width], role: output}
  LSE: {type: f32, shape: [heads * tokens], role: {scratch: quantised, output: otherwise}}
launches:
  - grid:
      - if(varying || unpaired, heads, tiles)
      - if(varying, batch, if(unpaired, tiles, heads))
      - if(varying, tiles, batch)
    block: if(width == 192, 256, 512)
    # gfx950's fp8 kernels have the names after the bar. Strides are in bytes.
    arguments:
      R|ptr_o: O
      Q|ptr_q: Q
      K|ptr_k: K
      V|ptr_v: V
      LSE|ptr_lse: LSE
      scalar: 1 / sqrt(width)
      seq_len|s_seq_len: seq
      kv_seq_len|s_kv_seq_len: kv_seq
      qk_head_dim|s_qk_head_dim: width
      v_head_dim|s_v_head_dim: v_width
      q_head_num|s_q_head_num: heads
      gqa|s_gqa: group
      msk_opt|s_opt: if(unpaired, 0, if(causal && (heads % 8 != 0 || seq > 16384), 3, 5))
      lse|s_lse: "!quantised"
      Hs|s_Hs: bytes * width
      Seqs|s_Seqs: bytes * width * heads
      Ts|s_Ts: bytes * width * heads * tile
      Bs|s_Bs: bytes * width * heads * seq * !varying
      k_Hs|s_k_Hs: bytes * width
      k_Seqs|s_k_Seqs: bytes * width * kv_heads
      k_Bs|s_k_Bs: bytes * width * kv_heads * kv_seq * !varying
      v_Hs|s_v_Hs: bytes * v_width
      v_Seqs|s_v_Seqs: bytes * v_width * kv_heads
      v_Bs|s_v_Bs: bytes * v_width * kv_heads * kv_seq * !varying
      r_Hs|s_o_Hs: 2 * v_width
      r_Seqs|s_o_Seqs: 2 * v_width * heads
      r_Bs|s_o_Bs: 2 * v_width * heads * seq * !varying
      lse_Hs|s_lse_Hs: 4 * if(varying, tokens, seq)
      ptr_qseq: {pointer: {starts: varying}}
      ptr_kseq: {pointer: {kv_starts: varying}}
      ptr_qseq_padding: {pointer: {starts: varying}}
      ptr_kseq_padding: {pointer: {kv_starts: varying}}
      ptr_descale_q|ptr_q_descale?: q_scales
      ptr_descale_k|ptr_k_descale?: k_scales
      ptr_descale_v|ptr_v_descale?: v_scales
      dq_Hs|s_descale_q_Hs?: 4
      dk_Hs|s_descale_k_Hs?: 4
      dv_Hs|s_descale_v_Hs?: 4
      dq_Bs|s_descale_q_Bs?: 4 * kv_heads
      dk_Bs|s_descale_k_Bs?: 4 * kv_heads
      dv_Bs|s_descale_v_Bs?: 4 * kv_heads
reference:
  op: attention
  sequences: batch
  heads: heads
  kv_heads: kv_heads
  channels: width
  value_channels: v_width
  queries: seq - shorter * sequence
  keys: kv_seq - shorter * sequence
  causal: causal
  probabilities: *input
  q: Q[starts[sequence] + query, head, channel] * if(quantised, q_scales[scales_vary * sequence, scales_vary * head / group], 1)
  k: K[kv_starts[sequence] + key, head, channel] * if(quantised, k_scales[scales_vary * sequence, scales_vary * head], 1)
  v: V[kv_starts[sequence] + key, head, channel] * if(quantised, v_scales[scales_vary * sequence, scales_vary * head], 1)
  o: O[starts[sequence] + query, head, channel]
  lse:
    LSE[head * tokens + starts[sequence] + query]: varying && !quantised
    LSE[(sequence * heads + head) * seq + query]: "!quantised"
