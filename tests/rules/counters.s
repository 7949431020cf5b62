// What each instruction counts on, and what a wait proves.

//== gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx936 | A younger store ages a load on gfx9
global_load_dword v1, v[2:3], off  // PRODUCER
global_store_dword v[2:3], v4, off
s_waitcnt vmcnt(2)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt vmcnt(1)

//== gfx1030 gfx1100 gfx1151 | A store never ages a load from gfx10 on
global_load_dword v1, v[2:3], off  // PRODUCER
global_store_dword v[2:3], v4, off
s_waitcnt vmcnt(1)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt vmcnt(0)

//== gfx1200 gfx1201 gfx1250:xnack- | Each kind of load has its own wait
global_load_b32 v1, v[2:3], off  // PRODUCER
ds_load_b32 v4, v0  // PRODUCER
s_load_b32 s2, s[0:1], 0  // PRODUCER
s_wait_storecnt 0
v_mov_b32 v5, v1  // error read-before-wait: s_wait_loadcnt 0x0
v_mov_b32 v5, v4  // error read-before-wait: s_wait_dscnt 0x0
s_mov_b32 s3, s2  // error read-before-wait: s_wait_kmcnt 0x0

//== gfx1201 | A paired wait covers both of its counters
global_load_b32 v1, v[2:3], off
global_load_b32 v6, v[2:3], off  // PRODUCER
ds_load_b32 v4, v0
s_wait_loadcnt_dscnt 0x100
v_add_f32 v5, v1, v4
v_mov_b32 v5, v6  // error read-before-wait: s_wait_loadcnt 0x0

//== gfx1201 | The legacy wait drains everything on gfx12
s_load_b32 s2, s[0:1], 0
global_load_b32 v1, v[2:3], off
s_waitcnt vmcnt(5)
v_add_f32 v5, s2, v1

//== gfx90a gfx1030 gfx1100 | Scalar loads return in any order
s_load_dword s2, s[0:1], 0  // PRODUCER
s_load_dword s3, s[0:1], 4
s_waitcnt lgkmcnt(1)
s_mov_b32 s4, s2  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx90a gfx1100 | A scalar load adds nothing to the age of an LDS read
ds_read_b32 v1, v0  // PRODUCER
s_load_dword s2, s[0:1], 0
s_waitcnt lgkmcnt(1)
v_mov_b32 v2, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx90a gfx1100 | A pending scalar load does not spoil the count of LDS operations
s_load_dword s2, s[0:1], 0
ds_read_b32 v1, v0
ds_write_b32 v0, v3
ds_bpermute_b32 v4, v0, v3
s_waitcnt lgkmcnt(2)
v_mov_b32 v2, v1

//== gfx90a gfx942 | FLAT needs both counters at zero on gfx9
flat_load_dword v1, v[2:3]  // PRODUCER
flat_load_dword v4, v[2:3]
s_waitcnt vmcnt(1) lgkmcnt(1)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt vmcnt(0) lgkmcnt(0)

//== gfx90a | FLAT adds nothing to the age of another load on gfx9
global_load_dword v1, v[2:3], off  // PRODUCER
flat_load_dword v4, v[2:3]
s_waitcnt vmcnt(1)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt vmcnt(0)

//== gfx1030 gfx1100 | FLAT is ordered on both counters from gfx10 on
flat_load_dword v1, v[2:3]  // PRODUCER
flat_load_dword v4, v[2:3]
s_waitcnt vmcnt(1)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt lgkmcnt(1)

//== gfx942 gfx950 | A load into LDS is on vmcnt alone
ds_read_b32 v1, v0  // PRODUCER
global_load_lds_dword v[2:3], off
s_waitcnt lgkmcnt(1)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx942 | A cache invalidate ages a load
global_load_dword v1, v[2:3], off
buffer_inv sc1
s_waitcnt vmcnt(1)
v_mov_b32 v5, v1

//== gfx90a | Only an atomic that returns has a result
global_atomic_add v[2:3], v1, off
v_mov_b32 v1, 0
global_atomic_add v4, v[2:3], v1, off glc  // PRODUCER
v_mov_b32 v5, v4  // error read-before-wait: s_waitcnt vmcnt(0)

//== gfx90a | The clock arrives late
s_memtime s[2:3]  // PRODUCER
s_mov_b32 s4, s3  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx1100 | A message's answer arrives late
s_sendmsg_rtn_b32 s2, sendmsg(MSG_RTN_GET_REALTIME)  // PRODUCER
s_mov_b32 s4, s2  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx90a | An all-ones count waits for nothing
ds_read_b32 v1, v0  // PRODUCER
.rept 14
ds_write_b32 v0, v2
.endr
s_waitcnt lgkmcnt(15)
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt lgkmcnt(14)

//== gfx90a gfx950 | Fifteen younger LDS operations push a read out
ds_read_b32 v1, v0
.rept 14
ds_write_b32 v0, v2
.endr
ds_write_b32 v0, v1

//== gfx950 --no-back-pressure | The switch stops relying on that
ds_read_b32 v1, v0  // PRODUCER
.rept 15
ds_write_b32 v0, v2
.endr
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt lgkmcnt(14)

//== gfx950 --info | Relying on it earns a note
ds_read_b32 v1, v0  // PRODUCER
.rept 15
ds_write_b32 v0, v2
.endr
v_mov_b32 v5, v1  // info back-pressure: s_waitcnt lgkmcnt(14)

//== gfx1030 | A wider counter needs more to fill it
ds_read_b32 v1, v0  // PRODUCER
.rept 15
ds_write_b32 v0, v2
.endr
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt lgkmcnt(15)

//== gfx90a | Back-pressure proves nothing of a scalar load
s_load_dword s2, s[0:1], 0  // PRODUCER
.rept 20
ds_write_b32 v0, v2
.endr
s_mov_b32 s4, s2  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx908 gfx942 gfx1100 | A barrier waits for no counter
ds_read_b32 v1, v0  // PRODUCER
s_barrier
v_mov_b32 v5, v1  // error read-before-wait: s_waitcnt lgkmcnt(0)

//== gfx90a gfx1100 | The end of the program drains the counters
ds_read_b32 v1, v0
global_store_dword v[2:3], v4, off
s_endpgm
