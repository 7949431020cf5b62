// Waves 0 and 1 each wait for the scalar load in a branch of their own. That covers a workgroup of
// 128 work-items, but a larger one has a third wave, which takes neither branch.
// grid: 1
// block: 192
// static: hazard
// replay: hazard

  .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
  .text
  .globl k
  .p2align 8
  .type k,@function
k:
  v_and_b32 v0, 0x3ff, v0
  v_lshrrev_b32 v1, 6, v0
  s_load_dwordx2 s[4:5], s[0:1], 0x0  // PRODUCER
  v_readfirstlane_b32 s2, v1
  v_lshlrev_b32 v2, 2, v0
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc0 .Lnot_first
  s_waitcnt lgkmcnt(0)
.Lnot_first:
  s_cmp_eq_u32 s2, 1
  s_cbranch_scc0 .Lnot_second
  s_waitcnt lgkmcnt(0)
.Lnot_second:
  global_store_dword v2, v0, s[4:5]  // CONSUMER
  s_endpgm
.Lend:
  .size k, .Lend-k

  .rodata
  .p2align 6
  .amdhsa_kernel k
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
    .amdhsa_accum_offset 4
  .end_amdhsa_kernel

  .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .args:
      - {.name: out, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 192
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 4
...
  .end_amdgpu_metadata
