# The fused mixture-of-experts kernels in hsa/*/fmoe of ROCm/aiter that have no gate and no scales. They multiply
# bf16, whatever their names say.
version: 1
kernel: "*fmoe_*_noquant*_g1u0_*_32x{tile}E"
sizes: {tokens: 51, experts: 3, topk: 2, model: 1024, tiles: 2}
constants:
  half: {kernel_matches: "*fmoe_fp16_*"}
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
  X: {type: bf16, shape: [tokens, model], range: [-3, 3], times: 0.015625}
  # Weights are stored in blocks of 16 rows, 16 bytes of each row in turn.
  gate: {type: bf16, shape: [experts, hidden, model], range: [-3, 3], view: [experts * hidden / 16, 16, model / 8, 8], order: [0, 2, 1, 3]}
  down: {type: bf16, shape: [experts, model, hidden], range: [-3, 3], view: [experts * model / 16, 16, hidden / 8, 8], order: [0, 2, 1, 3]}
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
      G: gate
      U: counts  # Despite its name.
      D: down
      XQ: null
      GQ: null
      DQ: null
      SMQ: null
      STP: sorted_tokens
      SW: sorted_weights
      SEP: sorted_experts
      dim: model
      hdim: hidden
      batch: tokens
      eprt: experts
      topk: topk
      Xs: 2 * model             # The bytes of a row.
      GUs: 2 * model
      Ds: 2 * hidden
      Os: 2 * model
      eGUs: 2 * hidden * model  # The bytes of an expert.
      eDs: 2 * model * hidden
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
  x: X[token, column]
  gate: gate[expert, row, column]
  down: down[expert, row, column]
  out: out[token, column]
  activation: {gelu: gelu, silu: otherwise}
  intermediate: bf16
  partial_sums: topk * tiles
