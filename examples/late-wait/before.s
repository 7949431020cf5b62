// D[b][m][n] = sum over k of A[b][m][k] * B[b][n][k]. All three are f32 and row-major, and the products are
// taken in bf16. K is a multiple of 4. A workgroup of four waves computes a 32x32 tile, 32 values of k at a time.
//
// before.s and after.s differ only in the place of one wait in the main loop.

  .amdgcn_target "amdgcn-amd-amdhsa--gfx950"
  .amdhsa_code_object_version 5

  .set LDS_B, 4096  // A's tile comes first.

// Makes s[\srd:\srd+3] describe matrix s4 of a batch. Reads past its end give 0, and writes there are dropped.
.macro DESCRIBE srd, pointer, rows, columns
  s_mul_i32 s[\srd+2], \rows, \columns
  s_lshl_b32 s[\srd+2], s[\srd+2], 2
  s_mul_i32 s[\srd], s[\srd+2], s4
  s_mul_hi_u32 s[\srd+1], s[\srd+2], s4
  s_add_u32 s[\srd], s[\srd], s[\pointer]
  s_addc_u32 s[\srd+1], s[\srd+1], s[\pointer+1]
  s_mov_b32 s[\srd+3], 0x20000
.endm

// Each work-item fetches four values of k from one row of A and one of B, or zeroes once k is past the end.
.macro FETCH_TILES
  v_add_u32 v8, s5, v1
  v_cmp_gt_u32 vcc, s18, v8
  v_lshl_add_u32 v9, v8, 2, v2
  v_lshl_add_u32 v10, v8, 2, v3
  v_cndmask_b32 v9, v7, v9, vcc
  v_cndmask_b32 v10, v7, v10, vcc
  buffer_load_dwordx4 v[12:15], v9, s[20:23], 0 offen
  buffer_load_dwordx4 v[16:19], v10, s[24:27], 0 offen
.endm

.macro SHARE_TILES
  s_waitcnt vmcnt(0)
  ds_write_b128 v4, v[12:15]
  ds_write_b128 v4, v[16:19] offset:LDS_B
  s_waitcnt lgkmcnt(0)
  s_barrier
.endm

  .text
  .globl gemm
  .p2align 8
  .type gemm,@function
gemm:
  // On entry: s[0:1] = arguments, s2, s3 and s4 = the tile's column, row and batch, v0 = work-item.
  s_load_dwordx8 s[8:15], s[0:1], 0x0     // A, B, D
  s_load_dwordx4 s[16:19], s[0:1], 0x18   // M, N, K
  s_mov_b32 s5, 0                         // k
  v_and_b32 v1, 7, v0
  v_lshlrev_b32 v1, 2, v1                 // v1 = first k to fetch
  v_lshrrev_b32 v8, 3, v0
  v_lshl_add_u32 v2, s3, 5, v8
  v_lshl_add_u32 v3, s2, 5, v8
  v_lshlrev_b32 v4, 4, v0                 // v4 = where the fetched values go in LDS
  v_mov_b32 v7, 0x80000000                // v7 = an offset past every matrix
  v_and_b32 v44, 15, v0                   // v44, v45 = the lane's row and quarter of an operand
  v_bfe_u32 v45, v0, 4, 2
  v_bfe_u32 v46, v0, 7, 1                 // v46, v47 = the wave's half of the rows and of the columns
  v_bfe_u32 v47, v0, 6, 1
  v_lshlrev_b32 v8, 5, v45
  v_lshl_add_u32 v8, v44, 7, v8
  v_lshl_add_u32 v5, v46, 11, v8          // v5, v6 = the lane's operands in LDS
  v_lshl_add_u32 v6, v47, 11, v8
  v_mov_b64 v[48:49], 0                   // v[48:51] = sums
  v_mov_b64 v[50:51], 0
  s_waitcnt lgkmcnt(0)
  DESCRIBE 20, 8, s16, s18
  DESCRIBE 24, 10, s17, s18
  DESCRIBE 28, 12, s16, s17
  s_lshl_b32 s6, s18, 2
  v_mul_lo_u32 v2, v2, s6                 // v2, v3 = the rows to fetch from
  v_mul_lo_u32 v3, v3, s6

  FETCH_TILES
  SHARE_TILES
  ds_read_b128 v[20:23], v5
  ds_read_b128 v[24:27], v5 offset:16
  ds_read_b128 v[28:31], v6 offset:LDS_B
  ds_read_b128 v[32:35], v6 offset:LDS_B+16
  s_waitcnt lgkmcnt(0)

.Lloop:
  s_add_u32 s5, s5, 32
  FETCH_TILES
  s_waitcnt lgkmcnt(2)                    // A's operands
  v_cvt_pk_bf16_f32 v36, v20, v21
  v_cvt_pk_bf16_f32 v37, v22, v23
  v_cvt_pk_bf16_f32 v38, v24, v25
  v_cvt_pk_bf16_f32 v39, v26, v27
  v_cvt_pk_bf16_f32 v40, v28, v29
  v_cvt_pk_bf16_f32 v41, v30, v31
  v_cvt_pk_bf16_f32 v42, v32, v33
  v_cvt_pk_bf16_f32 v43, v34, v35
  s_waitcnt lgkmcnt(0)                    // B's operands
  s_barrier                               // Every wave has read the tiles, so they can be replaced.
  s_cmp_ge_u32 s5, s18
  v_mfma_f32_16x16x32_bf16 v[48:51], v[36:39], v[40:43], v[48:51]
  s_cbranch_scc1 .Lstore
  SHARE_TILES
  // The next iteration's operands.
  ds_read_b128 v[20:23], v5
  ds_read_b128 v[24:27], v5 offset:16
  ds_read_b128 v[28:31], v6 offset:LDS_B
  ds_read_b128 v[32:35], v6 offset:LDS_B+16
  s_branch .Lloop

.Lstore:
  // A lane holds four rows of one column.
  v_lshl_add_u32 v8, v46, 2, v45
  v_lshl_add_u32 v8, s3, 3, v8
  v_lshl_add_u32 v9, v47, 4, v44
  v_lshl_add_u32 v9, s2, 5, v9
  s_lshl_b32 s6, s17, 2
  v_cmp_gt_u32 vcc, s17, v9
  v_mul_lo_u32 v8, v8, s6
  v_add_lshl_u32 v8, v8, v9, 2
  v_cndmask_b32 v8, v7, v8, vcc
  .irp sum, 48, 49, 50, 51
    buffer_store_dword v[\sum], v8, s[28:31], 0 offen
    v_add_u32 v8, s6, v8
  .endr
  s_endpgm
.Lend:
  .size gemm, .Lend-gemm

  .rodata
  .p2align 6
  .amdhsa_kernel gemm
    .amdhsa_group_segment_fixed_size 8192
    .amdhsa_kernarg_size 40
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_system_sgpr_workgroup_id_y 1
    .amdhsa_system_sgpr_workgroup_id_z 1
    .amdhsa_next_free_vgpr 52
    .amdhsa_next_free_sgpr 32
    .amdhsa_accum_offset 52
  .end_amdhsa_kernel

  .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: gemm
    .symbol: gemm.kd
    .args:
      - {.name: A, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: B, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: D, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: rows, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: columns, .offset: 28, .size: 4, .value_kind: by_value}
      - {.name: depth, .offset: 32, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 40
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 8192
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 38
    .vgpr_count: 52
...
  .end_amdgpu_metadata
