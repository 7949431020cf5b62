# The fused mixture-of-experts kernels in hsa/*/fmoe of ROCm/aiter that have a scale for each token and row.
version: 1
kernel: ["*fmoe_*_pertoken*8_g1u*_32x{tile}E", "fmoe_fp8_g1u1_*subGU_{tile}*", "fmoe_int8_g1u*_subGU_{tile}*"]
sizes: {tokens: 51, experts: 3, topk: 2, model: 1024, tiles: 2}
constants:
  gfx942: {target_matches: gfx942}
  half: {kernel_matches: "*fmoe_fp16_*"}
  gelu: {kernel_matches: "*_gelu*"}
  gated: {kernel_matches: "*_g1u1_*"}
  # These multiply fp8 even where their names say Int8.
  weighs_input: {kernel_matches: "*_tkw1*"}
  named_int8: {kernel_matches: ["*Int8_*", "*_int8_*"]}
  integers: named_int8 && !weighs_input  # Those multiply fp8, whatever their names say.
  # These take bf16 tokens, even for an f16 result, which they multiply by a factor for each column and then quantise.
  smooths_input: {kernel_matches: "*_smf_*"}
  # These take each token once for each of its choices.
  multix: {kernel_matches: "*_multix_*"}
  input_per_choice: multix || !gated && !smooths_input
  smooths_hidden: input_per_choice || smooths_input
  persistent: {kernel_matches: "*_ps_*"}
  compute_units: 2 * tiles  # --compute-units replaces it.
  hidden: tiles * tile
  rows: (1 + gated) * hidden
  copies: if(input_per_choice, topk, 1)
  # Token t's choice c is expert (t + c) % experts, so every expert has the same number of routes.
  routes: tokens / experts * topk
  slots: round_up(routes, 32)
  blocks: experts * slots / 32
require: [tokens % experts == 0, topk <= experts, model % 256 == 0, compute_units >= tiles]
buffers:
  X:
    type: {bf16: smooths_input, i8: integers, fp8_fnuz: gfx942, fp8: otherwise}
    shape: [copies, tokens, model]
    # With one magnitude, quantising loses nothing.
    range: ["if(smooths_input, -1, -3)", "if(smooths_input, 1, 3)"]
  # Weights are stored in blocks of 16 rows, 16 bytes of each row in turn.
  gate_and_up:
    type: &narrow {i8: integers, fp8_fnuz: gfx942, fp8: otherwise}
    shape: [experts, rows, model]
    range: [-3, 3]
    view: [experts * rows / 16, 16, model / 16, 16]
    order: [0, 2, 1, 3]
  down:
    type: *narrow
    shape: [experts, model, hidden]
    range: [-3, 3]
    view: [experts * model / 16, 16, hidden / 16, 16]
    order: [0, 2, 1, 3]
  x_scales: {type: f32, shape: [copies, tokens], range: [1, 3], times: 0.03125}
  input_factors: {type: f32, shape: [experts, model], range: [-1, 1], times: 0.125}
  row_scales: {type: f32, shape: [experts, rows], range: [2, 4], times: 0.0625}
  down_scales: {type: f32, shape: [experts, model], range: [1, 4], times: 0.125}
  hidden_factors: {type: f32, shape: [experts, hidden], range: [2, 4], times: 0.25}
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
  - grid:
      - if(persistent, compute_units, if(smooths_input, blocks, tiles))
      - if(persistent, 1, if(smooths_input, tiles, blocks))
    block: 256
    arguments:
      O: out
      X: X
      G: gate_and_up
      U: counts  # Despite its name.
      D: down
      XQ: {pointer: {input_factors: smooths_input, x_scales: otherwise}}
      GQ: row_scales
      DQ: down_scales
      SMQ: {pointer: {hidden_factors: smooths_hidden}}
      STP: sorted_tokens
      SW: sorted_weights
      SEP: sorted_experts
      dim: model
      hdim: hidden
      batch: tokens
      eprt: experts
      topk: topk
      Xs: (1 + smooths_input) * model  # The bytes of a row.
      GUs: model
      Ds: hidden
      Os: 2 * model
      eGUs: rows * model               # The bytes of an expert.
      eDs: model * hidden
      eGUQs: 4 * rows
      eDQs: 4 * model
      eSMQs: 4 * hidden
      total_tgs?: persistent * compute_units / tiles * tiles
      ps_deno?: tiles
reference:
  op: moe
  tokens: tokens
  choices: topk
  model: model
  hidden: hidden
  expert: (token + choice) % experts
  weight: if(weighs_input, 1, sorted_weights[(token + choice) % experts, token / experts * topk + choice])
  x: >
    X[choice % copies, token, column]
    * if(smooths_input, input_factors[expert, column], x_scales[choice % copies, token])
    * if(weighs_input, sorted_weights[expert, token / experts * topk + choice], 1)
  gate: gate_and_up[expert, row, column] * row_scales[expert, row]
  up: {"gate_and_up[expert, hidden + row, column] * row_scales[expert, hidden + row]": gated}
  hidden_scale: {"hidden_factors[expert, column]": smooths_hidden}
  down: down[expert, row, column] * down_scales[expert, row]
  out: out[token, column]
  activation: {gelu: gelu, silu: otherwise}
  intermediate: *narrow
  partial_sums: topk * tiles
