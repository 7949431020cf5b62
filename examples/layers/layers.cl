// Plain attention and a plain mixture of experts, to show launch files with those references. Build them with:
//
//   clang-22 -x cl -cl-std=CL2.0 -cl-kernel-arg-info -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 layers.cl -o layers.co
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define KERNEL __kernel __attribute__((reqd_work_group_size(64, 1, 1))) void
#define LANE __builtin_amdgcn_workitem_id_x()
#define PAGE 16

static float exponential(float x) { return __builtin_amdgcn_exp2f(x * 1.442695f); }

// Causal attention over a paged cache, with heads of 64 channels. A workgroup takes one query of one head.
KERNEL attention(__global half* out, __global float* lse, __global const half* q, __global const half* k,
                 __global const half* v, __global const uint* pages, uint queries, uint keys, uint heads,
                 uint kv_heads, float scale) {
  const uint query = __builtin_amdgcn_workgroup_id_x();
  const uint head = __builtin_amdgcn_workgroup_id_y();
  const uint kv_head = head / (heads / kv_heads);
  const uint row = query * heads + head;
  float sum = 0;
  float result = 0;
  for (uint key = 0; key <= query + keys - queries; ++key) {
    const uint cached = ((pages[key / PAGE] * PAGE + key % PAGE) * kv_heads + kv_head) * 64;
    float score = 0;
    for (uint channel = 0; channel < 64; ++channel) score += (float)q[row * 64 + channel] * (float)k[cached + channel];
    const half term = exponential(score * scale);
    sum += term;
    result += (float)term * (float)v[cached + LANE];
  }
  out[row * 64 + LANE] = result / sum;
  if (LANE == 0) lse[row] = __builtin_amdgcn_logf(sum) / 1.442695f;
}

// Gated experts on tokens of 64 elements. A workgroup takes one token.
KERNEL experts(__global float* out, __global const half* x, __global const half* gate_and_up,
               __global const half* down, __global const uint* routes, __global const float* weights, uint topk,
               uint hidden) {
  const uint token = __builtin_amdgcn_workgroup_id_x();
  float result = 0;
  for (uint choice = 0; choice < topk; ++choice) {
    const uint expert = routes[token * topk + choice];
    for (uint row = 0; row < hidden; ++row) {
      float gate = 0;
      float up = 0;
      for (uint column = 0; column < 64; ++column) {
        const float input = x[token * 64 + column];
        gate += input * (float)gate_and_up[(expert * 2 * hidden + row) * 64 + column];
        up += input * (float)gate_and_up[((expert * 2 + 1) * hidden + row) * 64 + column];
      }
      const half within = gate / (1 + exponential(-gate)) * up;
      result += weights[token * topk + choice] * (float)within * (float)down[(expert * 64 + LANE) * hidden + row];
    }
  }
  out[token * 64 + LANE] = result;
}
