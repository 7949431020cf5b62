// Joins, loops, calls, and paths that cannot be taken.

//== gfx90a gfx1100 | A join keeps the smallest age
global_load_dword v1, v[2:3], off  // PRODUCER
global_load_dword v4, v[2:3], off
s_cbranch_scc1 join
global_load_dword v5, v[2:3], off
join:
s_waitcnt vmcnt(2)
v_mov_b32 v6, v1  // error read-before-wait: s_waitcnt vmcnt(1)

//== gfx90a | A load is carried round a loop
loop:
v_add_f32 v2, v2, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)
ds_read_b32 v1, v0  // PRODUCER
s_sub_u32 s2, s2, 1
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 loop

//== gfx90a | A loop that runs once carries nothing
s_mov_b32 s2, 1
loop:
v_add_f32 v2, v2, v1
ds_read_b32 v1, v0
s_sub_u32 s2, s2, 1
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 loop

//== gfx90a | Two branches on one condition go the same way
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 no_load
ds_read_b32 v1, v0
no_load:
s_cmp_lg_u32 s2, 0
s_cbranch_scc0 no_wait
s_waitcnt lgkmcnt(0)
no_wait:
v_mov_b32 v2, v1

//== gfx90a | They need not once the register has changed
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 no_load
ds_read_b32 v1, v0  // PRODUCER
no_load:
v_readfirstlane_b32 s2, v0
s_cmp_lg_u32 s2, 0
s_cbranch_scc0 no_wait
s_waitcnt lgkmcnt(0)
no_wait:
v_mov_b32 v2, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx90a | A loop count decides both the second prefetch and the loop
global_load_dword v1, v[2:3], off
s_cmp_eq_u32 s2, 1
s_cbranch_scc1 one_trip
global_load_dword v4, v[2:3], off
one_trip:
s_cmp_le_u32 s2, 1
s_cbranch_scc1 done
s_waitcnt vmcnt(1)
v_mov_b32 v5, v1
done:
s_endpgm

//== gfx90a | A condition that was saved as a mask
s_cmp_lt_i32 s2, 4
s_cselect_b64 s[4:5], -1, 0
s_cbranch_scc1 no_load
ds_read_b32 v1, v0
no_load:
s_andn2_b64 vcc, exec, s[4:5]
s_cbranch_vccnz done
v_mov_b32 v1, 0
done:
s_endpgm

//== gfx90a | A long branch is followed
ds_read_b32 v1, v0  // PRODUCER
s_getpc_b64 s[2:3]
here:
s_add_u32 s2, s2, far - here
s_addc_u32 s3, s3, 0
s_setpc_b64 s[2:3]
s_waitcnt lgkmcnt(0)
far:
v_mov_b32 v2, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx90a | A call returns to its own site
s_call_b64 s[4:5], function
v_mov_b32 v2, v1
ds_read_b32 v1, v0
s_call_b64 s[4:5], function
s_endpgm
function:
v_mov_b32 v3, 0
s_setpc_b64 s[4:5]

//== gfx90a | A load stays pending through a call
ds_read_b32 v1, v0  // PRODUCER
s_call_b64 s[4:5], function
v_mov_b32 v2, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)
s_endpgm
function:
v_mov_b32 v3, 0
s_setpc_b64 s[4:5]

//== gfx90a | Each function that a register may name is entered
s_getpc_b64 s[2:3]
here:
s_add_u32 s2, s2, first - here
s_addc_u32 s3, s3, 0
s_cmp_eq_u32 s8, 1
s_cbranch_scc1 chosen
s_getpc_b64 s[2:3]
there:
s_add_u32 s2, s2, second - there
s_addc_u32 s3, s3, 0
chosen:
ds_read_b32 v1, v0  // PRODUCER
s_swappc_b64 s[4:5], s[2:3]
s_endpgm
first:
s_setpc_b64 s[4:5]
second:
v_max_f32 v2, 0, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)
s_setpc_b64 s[4:5]

//== gfx90a | A jump that cannot be resolved is a gap
s_load_dwordx2 s[2:3], s[0:1], 0
s_waitcnt lgkmcnt(0)
s_setpc_b64 s[2:3]  // gap: the target of the jump is unresolved

//== gfx90a | So is a return past the caller
s_call_b64 s[0:1], outer
s_endpgm
outer:
s_call_b64 s[2:3], inner
s_endpgm
inner:
s_setpc_b64 s[0:1]  // gap: the target of the jump is unresolved

//== gfx90a | So is a register that may turn on indexing or skipping
s_setreg_b32 hwreg(1, 0, 8), s0
s_nop 1
s_setreg_b32 hwreg(1, 24, 8), s0  // gap: unsupported instruction
s_endpgm

//== gfx1201 | Or expert scheduling
s_setreg_b32 hwreg(26, 0, 2), s0  // gap: unsupported instruction
s_endpgm

//== gfx942 | A load that s_setvskip may skip adds no age
global_load_dword v1, v[2:3], off  // PRODUCER
s_setvskip s2, 0
global_load_dword v4, v[2:3], off
s_setvskip 0, 0
s_waitcnt vmcnt(1)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt vmcnt(0)

//== gfx942 | The same bit skips a load and the instruction that relies on it
global_load_dword v1, v[2:3], off
s_setvskip s2, 3
global_load_dword v4, v[2:3], off
s_setvskip 0, 0
s_waitcnt vmcnt(1)
s_setvskip s2, 3
v_mov_b32 v5, v1
s_setvskip 0, 0

//== gfx90a | A word that does not decode is a gap
.long 0xffffffff  // gap: unknown instruction
s_endpgm

//== gfx1030 | So is an instruction that no rule covers
exp mrt0 v0, v0, v0, v0 done  // gap: unsupported instruction
s_endpgm

//== gfx1201 gfx1250 | One path signals and never waits
s_barrier_signal -1  // PRODUCER
s_cbranch_scc1 done
s_barrier_wait -1
done:
s_endpgm  // error barrier-not-awaited

//== gfx1201 | A loop signals twice
loop:
s_barrier_signal -1  // PRODUCER, error barrier-not-awaited
s_cbranch_scc1 loop
s_barrier_wait -1
s_endpgm

//== gfx1201 | One condition guards the signal and its wait
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 no_signal
s_barrier_signal -1
no_signal:
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 done
s_barrier_wait -1
done:
s_endpgm

//== gfx1201 | Whether a wave signalled first is known late
s_barrier_signal_isfirst -1  // PRODUCER
s_cselect_b32 s2, 1, 0  // error read-before-wait: s_wait_kmcnt 0x0
s_barrier_wait -1

//== gfx1201 | The barrier's wait delivers that too
s_barrier_signal_isfirst -1
s_barrier_wait -1
s_cselect_b32 s2, 1, 0

//== gfx1250 | A transfer is in flight at the end
global_load_async_to_lds_b32 v1, v[2:3], off  // PRODUCER
s_endpgm  // warning pending-at-end: s_wait_asynccnt 0x0

//== gfx90a | The branch that set a count ahead of the load decides a later one
s_and_b32 s3, s2, 0xff
s_cmp_gt_i32 s3, 2
s_cbranch_scc1 load
s_sub_i32 s3, s3, 1
load:
ds_read_b32 v1, v0
s_cmp_eq_u32 s3, 1
s_cbranch_scc1 summed
s_waitcnt lgkmcnt(0)
summed:
s_and_b32 s4, s2, 0xff
s_cmp_gt_i32 s4, 2
s_cbranch_scc0 done
v_mov_b32 v2, v1
done:
s_endpgm

//== gfx942 | A counted loop steps an index only so far
s_mov_b32 s2, 0
s_mov_b32 s3, 6
loop:
ds_read_b32 v23, v0
s_set_gpr_idx_on s2, gpr_idx(SRC0)
v_mov_b32 v1, v10
s_set_gpr_idx_off
s_waitcnt lgkmcnt(0)
s_add_u32 s2, s2, 2
s_sub_u32 s3, s3, 1
s_cbranch_scc0 loop

//== gfx942 | Its last trip reaches one register less
s_mov_b32 s2, 0
s_mov_b32 s3, 6
loop:
ds_read_b32 v22, v0  // PRODUCER
s_set_gpr_idx_on s2, gpr_idx(SRC0)
v_mov_b32 v1, v10  // error read-before-wait: s_waitcnt lgkmcnt(0)
s_set_gpr_idx_off
s_waitcnt lgkmcnt(0)
s_add_u32 s2, s2, 2
s_sub_u32 s3, s3, 1
s_cbranch_scc0 loop

//== gfx942 | A loop unrolled by two picks its epilogue by the parity of its trips
s_mov_b32 s3, 0
loop:
s_waitcnt lgkmcnt(0)
s_add_u32 s3, s3, 16
s_cmp_lt_u32 s3, s2
s_cbranch_scc0 epilogue
ds_read_b32 v1, v0
s_add_u32 s3, s3, 16
s_cmp_lt_u32 s3, s2
s_cbranch_scc1 loop
epilogue:
s_add_u32 s4, s2, 15
s_lshr_b32 s4, s4, 4
s_bitcmp0_b32 s4, 0
s_cbranch_scc1 done
v_mov_b32 v1, 0
done:
s_endpgm

//== gfx942 | Rounding the trips down can pick the wrong one
s_mov_b32 s3, 0
loop:
s_waitcnt lgkmcnt(0)
s_add_u32 s3, s3, 16
s_cmp_lt_u32 s3, s2
s_cbranch_scc0 epilogue
ds_read_b32 v1, v0  // PRODUCER
s_add_u32 s3, s3, 16
s_cmp_lt_u32 s3, s2
s_cbranch_scc1 loop
epilogue:
s_add_u32 s4, s2, 14
s_lshr_b32 s4, s4, 4
s_bitcmp0_b32 s4, 0
s_cbranch_scc1 done
v_mov_b32 v1, 0  // error write-before-wait: s_waitcnt lgkmcnt(0)
done:
s_endpgm

//== gfx1250 | The version note is known
s_version UC_VERSION_GFX12 | UC_VERSION_W32_BIT
s_endpgm

//== gfx942 | A kernel that preloads its arguments has a second entry
.type k,@function
k:
s_endpgm
.p2align 8
ds_read_b32 v1, v0  // PRODUCER
v_mov_b32 v2, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)
s_endpgm
.rodata
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_kernarg_preload_length 2
.amdhsa_next_free_vgpr 4
.amdhsa_next_free_sgpr 8
.amdhsa_accum_offset 4
.end_amdhsa_kernel

//== gfx90a | A loop that counts down picks its epilogue by the parity of its first count
s_mov_b32 s3, s2
loop:
s_waitcnt lgkmcnt(0)
s_sub_u32 s2, s2, 1
s_cmp_eq_i32 s2, 2
s_cbranch_scc1 epilogue
ds_read_b32 v1, v0
s_sub_u32 s2, s2, 1
s_cmp_eq_i32 s2, 2
s_cbranch_scc0 loop
epilogue:
s_and_b32 s4, s3, 1
s_cbranch_scc0 done
v_mov_b32 v1, 0
done:
s_endpgm

//== gfx90a | A loop that counts down picks the wrong epilogue by the parity of its first count
s_mov_b32 s3, s2
loop:
s_waitcnt lgkmcnt(0)
s_sub_u32 s2, s2, 1
s_cmp_eq_i32 s2, 2
s_cbranch_scc1 epilogue
ds_read_b32 v1, v0  // PRODUCER
s_sub_u32 s2, s2, 1
s_cmp_eq_i32 s2, 2
s_cbranch_scc0 loop
epilogue:
s_and_b32 s4, s3, 1
s_cbranch_scc1 done
v_mov_b32 v1, 0  // error write-before-wait: s_waitcnt lgkmcnt(0)
done:
s_endpgm
