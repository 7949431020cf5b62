# The fused mixture-of-experts kernels in hsa/gfx950/fmoe of ROCm/aiter that multiply MXFP4. They round the
# hidden vector to four bits, so the tolerance is about as large as a typical result.
version: 1
kernel: "*fmoe_*_pertokenMXfp4_g1u1_*_32x{tile}E"
sizes: {tokens: 51, experts: 3, topk: 2, model: 1024, tiles: 2}
constants:
  half: {kernel_matches: ["*fmoe_fp16_*", "*fmoe_f16_*"]}
  gelu: {kernel_matches: "*_gelu*"}
  persistent: {kernel_matches: "*_ps_*"}
  compute_units: 2 * tiles  # --compute-units replaces it.
  hidden: tiles * tile
  # Token t's choice c is expert (t + c) % experts, so every expert has the same number of routes.
  routes: tokens / experts * topk
  slots: round_up(routes, 32)
  blocks: experts * slots / 32
require: [tokens % experts == 0, topk <= experts, model % 256 == 0, compute_units >= tiles]
buffers:
  X: {type: fp4, shape: [tokens, model], range: [-3, 3]}
  # Weights are stored in blocks of 16 rows, 16 bytes of each row in turn.
  gate_and_up:
    type: fp4
    shape: [experts, 2 * hidden, model]
    range: [-3, 3]
    view: [experts * 2 * hidden / 16, 16, model / 32, 32]
    order: [0, 2, 1, 3]
  down:
    type: fp4
    shape: [experts, model, hidden]
    range: [-3, 3]
    view: [experts * model / 16, 16, hidden / 32, 32]
    order: [0, 2, 1, 3]
  # Scales are stored in tiles of 32 rows by 8 blocks. Those of the tokens are in sorted order.
  x_scales:
    type: e8m0
    shape: [experts, slots, model / 32]
    range: [-5, -4]
    view: [experts * slots / 32, 2, 16, model / 256, 2, 4]
    order: &tiled [0, 3, 5, 2, 4, 1]
  gate_and_up_scales:
    type: e8m0
    shape: [experts, 2 * hidden, model / 32]
    range: [-3, -2]
    view: [experts * 2 * hidden / 32, 2, 16, model / 256, 2, 4]
    order: *tiled
  down_scales:
    type: e8m0
    shape: [experts, model, hidden / 32]
    range: [-3, -1]
    view: [experts * model / 32, 2, 16, hidden / 256, 2, 4]
    order: *tiled
  counts: {type: u32, shape: [2], value: "pick(index, experts * slots, tokens)"}
  # An entry has the choice in its top byte. Each expert's entries are padded to whole blocks with a token that
  # does not exist.
  sorted_tokens:
    type: u32
    shape: [experts, slots]
    axes: [e, slot]
    value: if(slot < routes, slot % topk << 24 | slot / topk * experts + (e + experts - slot % topk) % experts, topk << 24 | tokens)
  sorted_weights: {type: f32, shape: [experts, slots], range: [2, 5], times: 0.25}
  sorted_experts: {type: u32, shape: [blocks], value: index * 32 / slots}
  out: {type: {f16: half, bf16: otherwise}, shape: [tokens, model], role: output, fill: zero}
launches:
  - grid: ["if(persistent, compute_units, tiles)", "if(persistent, 1, blocks)"]
    block: 256
    arguments:
      O: out
      X: X
      G: gate_and_up
      U: counts  # Despite its name.
      D: down
      XQ: x_scales
      GQ: gate_and_up_scales
      DQ: down_scales
      SMQ: null
      STP: sorted_tokens
      SW: sorted_weights
      SEP: sorted_experts
      dim: model
      hdim: hidden
      batch: tokens
      eprt: experts
      topk: topk
      Xs: model / 2         # The bytes of a row.
      GUs: model / 2
      Ds: hidden / 2
      Os: 2 * model
      eGUs: hidden * model  # The bytes of an expert.
      eDs: model * hidden / 2
      eGUQs: 2 * hidden * model / 32
      eDQs: model * hidden / 32
      total_tgs?: persistent * compute_units / tiles * tiles
      ps_deno?: tiles
reference:
  op: moe
  tokens: tokens
  choices: topk
  model: model
  hidden: hidden
  expert: (token + choice) % experts
  weight: sorted_weights[(token + choice) % experts, token / experts * topk + choice]
  x: X[token, column] * x_scales[expert, token / experts * topk + choice, column / 32]
  gate: gate_and_up[expert, row, column] * gate_and_up_scales[expert, row, column / 32]
  up: gate_and_up[expert, hidden + row, column] * gate_and_up_scales[expert, hidden + row, column / 32]
  down: down[expert, row, column] * down_scales[expert, row, column / 32]
  out: out[token, column]
  activation: {gelu: gelu, silu: otherwise}
  intermediate: fp4
  partial_sums: topk * tiles
