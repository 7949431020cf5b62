version: 1
kernel: experts
sizes: {tokens: 5, experts: 3, topk: 2, hidden: 24}
buffers:
  X: {type: f16, shape: [tokens, 64], range: [-3, 3], times: 0.0625}
  W1: {type: f16, shape: [experts, 2, hidden, 64], range: [-3, 3]}
  W2: {type: f16, shape: [experts, 64, hidden], range: [-3, 3]}
  routes: {type: u32, shape: [tokens, topk], range: [0, experts - 1]}
  weights: {type: f32, shape: [tokens, topk], range: [1, 4], times: 0.25}
  Y: {type: f32, shape: [tokens, 64], role: output}
launches:
  - grid: tokens
    block: 64
    arguments: {out: Y, x: X, gate_and_up: W1, down: W2, routes: routes, weights: weights, topk: topk, hidden: hidden}
reference:
  op: moe
  tokens: tokens
  choices: topk
  model: 64
  hidden: hidden
  activation: silu
  intermediate: f16
  expert: routes[token, choice]
  weight: weights[token, choice]
  x: X[token, column]
  gate: W1[expert, 0, row, column]
  up: W1[expert, 1, row, column]
  down: W2[expert, row, column]
  out: Y[token, column]
