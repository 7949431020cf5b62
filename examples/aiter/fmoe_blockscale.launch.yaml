# The fused mixture-of-experts kernels hsa/gfx950/fmoe/*/fmoe_bf16_blockscaleFp8_g1u1_*.co of ROCm/aiter, with
# one block of tokens that all go to one expert. There is no reference, so a replay gives race checks and a hash.
version: 1
kernel: "*fmoe_bf16_blockscaleFp8_g1u1_*_{tokens}x{tile}*"
constants:
  model: 1024
  hidden: 2 * tile
  scales: (hidden / 128) * (model / 128)  # One for each 128x128 weights.
buffers:
  out: {type: bf16, shape: [tokens, model], role: output, fill: zero}
  input: {type: fp8, shape: [tokens, model], range: [-1, 1]}
  gate_and_up: {type: fp8, shape: [2 * hidden, model], range: [-1, 1]}
  down: {type: fp8, shape: [model, hidden], range: [-1, 1]}
  input_scales: {type: f32, shape: [model / 128, tokens], value: 0.125}
  gate_and_up_scales: {type: f32, shape: [2 * scales], value: 0.25}
  down_scales: {type: f32, shape: [scales], value: 0.25}
  token_counts: {type: u32, shape: [2], value: tokens}
  sorted_tokens: {type: u32, shape: [tokens], value: index}
  sorted_weights: {type: f32, shape: [tokens], value: 1}
  sorted_experts: {type: u32, shape: [1], value: 0}
launches:
  - grid: hidden / tile
    block: 256
    arguments:
      - {offset: 0, pointer: out}
      - {offset: 16, pointer: input}
      - {offset: 32, pointer: gate_and_up}
      - {offset: 48, pointer: token_counts}
      - {offset: 64, pointer: down}
      - {offset: 80, pointer: input_scales}
      - {offset: 96, pointer: gate_and_up_scales}
      - {offset: 112, pointer: down_scales}
      - {offset: 128, pointer: null}
      - {offset: 144, pointer: sorted_tokens}
      - {offset: 160, pointer: sorted_weights}
      - {offset: 176, pointer: sorted_experts}
      - {offset: 192, u32: model}
      - {offset: 208, u32: hidden}
      - {offset: 224, u32: tokens}
      - {offset: 240, u32: 1}                   # Experts.
      - {offset: 256, u32: model}               # Row strides in bytes: input, gate_and_up, down, out.
      - {offset: 272, u32: model}
      - {offset: 288, u32: hidden}
      - {offset: 304, u32: 2 * model}
      - {offset: 320, u32: 2 * hidden * model}  # Bytes for each expert: both weights, then three kinds of scale.
      - {offset: 336, u32: hidden * model}
      - {offset: 352, u32: 8 * scales}
      - {offset: 368, u32: 4 * scales}
      - {offset: 384, u32: 4 * hidden}
      - {offset: 400, u32: 1}                   # Experts for each token.
      - {offset: 416, u32: 0}                   # With the next: no persistent workgroups.
      - {offset: 432, u32: 0}
