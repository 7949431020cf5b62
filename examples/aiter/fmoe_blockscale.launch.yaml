# The fused mixture-of-experts kernels in hsa/*/fmoe of ROCm/aiter that have a scale for each 128 elements of a
# token, and for each 128 by 128 weights.
version: 1
kernel: "*fmoe_*_blockscale*_g1u1_*_{block}x{tile}*"
# These take their tokens unsorted.
except: ["*_flat_*", "*_emsort_*"]
sizes: {tokens: 99, experts: 3, topk: 2, model: 1024, tiles: 2}
constants:
  gfx942: {target_matches: gfx942}
  half: {kernel_matches: ["*fmoe_fp16_*", "*fmoe_f16_*"]}
  gelu: {kernel_matches: "*_gelu*"}
  # These take 16-bit tokens, and quantise them.
  named_wide: {kernel_matches: ["*_blockscaleBf16_*", "*_a16_*"]}
  misnamed: {kernel_matches: "*_blockscaleBf16_g1u1_ps_gelu_32x128E"}
  wide_input: named_wide && !misnamed
  persistent: {kernel_matches: ["*_ps_*", "*_g1u1_gelu_64x*", "*vs_gelu_32x384E"]}
  # Some kernels deal their workgroups out to eight dies. --compute-units replaces it.
  compute_units: 8
  hidden: tiles * tile
  # Token t's choice c is expert (t + c) % experts, so every expert has the same number of routes.
  routes: tokens / experts * topk
  slots: round_up(routes, block)
  blocks: experts * slots / block
require: [tokens % experts == 0, topk <= experts, model % 256 == 0, compute_units % 8 == 0, compute_units % tiles == 0]
buffers:
  X:
    type: {bf16: wide_input, fp8_fnuz: gfx942, fp8: otherwise}
    shape: [tokens, model]
    # With one magnitude, quantising loses nothing.
    range: ["if(wide_input, -1, -3)", "if(wide_input, 1, 3)"]
    times: if(wide_input, 0.125, 1)
  # Weights are stored in blocks of 16 rows, 16 bytes of each row in turn.
  gate_and_up:
    type: &narrow {fp8_fnuz: gfx942, fp8: otherwise}
    shape: [experts, 2 * hidden, model]
    range: [-3, 3]
    view: [experts * 2 * hidden / 16, 16, model / 16, 16]
    order: [0, 2, 1, 3]
  down:
    type: *narrow
    shape: [experts, model, hidden]
    range: [-3, 3]
    view: [experts * model / 16, 16, hidden / 16, 16]
    order: [0, 2, 1, 3]
  x_scales: {type: f32, shape: [model / 128, tokens], range: [1, 3], times: 0.03125}
  gate_and_up_scales: {type: f32, shape: [experts, 2 * hidden / 128, model / 128], range: [1, 4], times: 0.0625}
  down_scales: {type: f32, shape: [experts, model / 128, hidden / 128], range: [1, 4], times: 0.125}
  counts: {type: u32, shape: [2], value: "pick(index, experts * slots, tokens)"}
  # An entry has the choice in its top byte. Each expert's entries are padded to whole blocks with a token that
  # does not exist.
  sorted_tokens:
    type: u32
    shape: [experts, slots]
    axes: [e, slot]
    value: if(slot < routes, slot % topk << 24 | slot / topk * experts + (e + experts - slot % topk) % experts, topk << 24 | tokens)
  # aiter leaves room after these, and some kernels read into it.
  sorted_weights: {type: f32, shape: [experts + 1, slots], range: [2, 5], times: 0.25}
  sorted_experts: {type: u32, shape: [blocks], value: index * block / slots}
  out: {type: {f16: half, bf16: otherwise}, shape: [tokens, model], role: output, fill: zero}
launches:
  - grid: ["if(persistent, compute_units, tiles)", "if(persistent, 1, blocks)"]
    block: 256
    # The kernels' metadata names these in several ways.
    align: 16
    arguments:
      - pointer: out
      - pointer: X
      - pointer: gate_and_up
      - pointer: counts
      - pointer: down
      - pointer: {x_scales: "!wide_input"}
      - pointer: gate_and_up_scales
      - pointer: down_scales
      - pointer: null
      - pointer: sorted_tokens
      - pointer: sorted_weights
      - pointer: sorted_experts
      - u32: model
      - u32: hidden
      - u32: tokens
      - u32: experts
      - u32: (1 + wide_input) * model  # The bytes of a row: X, gate_and_up, down, out.
      - u32: model
      - u32: hidden
      - u32: 2 * model
      - u32: 2 * hidden * model        # The bytes of an expert: both weights, then three kinds of scale.
      - u32: hidden * model
      - u32: 8 * (hidden / 128) * (model / 128)
      - u32: 4 * (hidden / 128) * (model / 128)
      - u32: 4 * hidden
      - u32: topk
      - u32: persistent * compute_units
      - u32: tiles
reference:
  op: moe
  tokens: tokens
  choices: topk
  model: model
  hidden: hidden
  expert: (token + choice) % experts
  weight: sorted_weights[(token + choice) % experts, token / experts * topk + choice]
  x: X[token, column] * if(wide_input, 1, x_scales[column / 128, token])
  gate: gate_and_up[expert, row, column] * gate_and_up_scales[expert, row / 128, column / 128]
  up: gate_and_up[expert, hidden + row, column] * gate_and_up_scales[expert, (hidden + row) / 128, column / 128]
  down: down[expert, row, column] * down_scales[expert, row / 128, column / 128]
  out: out[token, column]
  activation: {gelu: gelu, silu: otherwise}
  intermediate: *narrow
  partial_sums: topk * tiles
