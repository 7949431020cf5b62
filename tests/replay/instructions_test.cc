// Instructions that compiled C does not reach, against values worked out from the ISA guides.
#include <gmock/gmock.h>

#include <cstring>
#include <functional>

#include "analyzers/isa/number_formats.h"
#include "bench.h"

namespace wavegate::emulator {
namespace {

using numeric::Bits;
using testing::HasSubstr;

// v0 holds the lane's number, and v1 starts as 999. The lines must leave expected(lane) in v1.
void ExpectLanes(const std::string& target, const std::string& lines,
                 const std::function<uint32_t(uint32_t)>& expected) {
  Bench bench(target);
  for (uint32_t byte = 0; byte < Bench::kBufferBytes; ++byte) bench.buffer().bytes[byte] = byte;
  bench.Run("v_mov_b32 v1, 0x3e7\n" + lines);
  for (int lane = 0; lane < bench.wave().lanes; ++lane)
    ASSERT_EQ(bench.v(1)[lane], expected(lane)) << lines << "\nlane " << lane;
  EXPECT_TRUE(bench.reports().empty()) << lines;
}

void ExpectValue(const std::string& target, const std::string& lines, uint32_t expected) {
  ExpectLanes(target, lines, [=](uint32_t) { return expected; });
}

// The dword at that offset of the buffer.
uint32_t Dword(uint32_t offset) { return (offset & 255) * 0x01010101 + 0x03020100; }

TEST(Dpp, MovesWithinRowsAndWaves) {
  const std::string move = "v_mov_b32_dpp v1, v0 ";
  const std::string all = " row_mask:0xf bank_mask:0xf";
  ExpectLanes("gfx90a", move + "quad_perm:[1,0,3,3]" + all,
              [](uint32_t l) { return l % 4 < 2 ? l ^ 1 : l | 3; });
  ExpectLanes("gfx90a", move + "row_shr:3" + all, [](uint32_t l) { return l % 16 < 3 ? 999 : l - 3; });
  ExpectLanes("gfx90a", move + "row_shl:2" + all + " bound_ctrl:1",
              [](uint32_t l) { return l % 16 > 13 ? 0 : l + 2; });
  ExpectLanes("gfx90a", move + "row_ror:1" + all, [](uint32_t l) { return l % 16 == 0 ? l + 15 : l - 1; });
  ExpectLanes("gfx90a", move + "wave_shr:1" + all, [](uint32_t l) { return l == 0 ? 999 : l - 1; });
  ExpectLanes("gfx90a", move + "row_bcast:15 row_mask:0xa bank_mask:0xf",
              [](uint32_t l) { return l / 16 % 2 == 1 ? l / 16 * 16 - 1 : 999; });
  ExpectLanes("gfx90a", move + "row_mirror row_mask:0xf bank_mask:0x1",
              [](uint32_t l) { return l % 16 < 4 ? l ^ 15 : 999; });
  ExpectLanes("gfx1100", move + "row_xmask:5" + all, [](uint32_t l) { return l ^ 5; });
  ExpectLanes("gfx1100", move + "dpp8:[7,6,5,4,3,2,1,0]", [](uint32_t l) { return l ^ 7; });
}

TEST(Dpp, AnInactiveSourceDisablesTheLaneUnlessFetched) {
  const std::string add =
      "s_mov_b32 exec_lo, -2\nv_add_nc_u32_dpp v1, v0, v0 row_shr:1 row_mask:0xf bank_mask:0xf";
  ExpectLanes("gfx1100", add, [](uint32_t l) { return l % 16 == 0 || l == 1 ? 999 : 2 * l - 1; });
  ExpectLanes("gfx1100", add + " fi:1", [](uint32_t l) { return l % 16 == 0 ? 999 : 2 * l - 1; });
}

TEST(Sdwa, ExtendsAByteToTheInstructionsWidth) {
  ExpectValue(
      "gfx90a",
      "v_lshrrev_b16_sdwa v1, 4, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_0",
      0x0ffe);
}

TEST(Sdwa, SelectsAndPlacesParts) {
  const std::string start = "v_mov_b32 v2, 0x80f07f01\nv_mov_b32 v1, 0x11223344\n";
  ExpectValue("gfx90a",
              start + "v_mov_b32_sdwa v1, sext(v2) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_2",
              0xfffffff0);
  ExpectValue("gfx90a",
              start + "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1",
              0x1122f044);
  ExpectValue("gfx90a", start + "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3",
              0xffff8000);
  ExpectValue("gfx90a", "v_cvt_f16_f32_sdwa v1, -2.0 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:DWORD",
              0xc0000000);
}

TEST(SixteenBit, TheOtherHalfIsClearedOnlyOnGfx9) {
  const std::string start = "v_mov_b32 v1, 0x12340000\n";
  ExpectValue("gfx90a", start + "v_add_f16_e64 v1, 1.0, 1.0", 0x00004000);
  ExpectValue("gfx90a", start + "v_fma_f16 v1, 1.0, 1.0, 1.0", 0x12344000);
  ExpectValue("gfx1100", start + "v_add_f16_e64 v1.l, 1.0, 1.0", 0x12344000);
  ExpectValue("gfx1100", start + "v_mov_b16_e32 v1.l, v1.h", 0x12341234);
}

TEST(Packed, EachHalfHasItsOwnSelectsAndSigns) {
  const std::string start = "v_mov_b32 v2, 0x40003c00\nv_mov_b32 v3, 0x44004200\n";  // (1, 2) and (3, 4)
  ExpectValue("gfx90a", start + "v_pk_add_f16 v1, v2, v3 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]",
              0xc2004500);
  ExpectValue("gfx90a", start + "v_dot2_f32_f16 v1, v2, v3, 1.0", Bits(12));
  ExpectValue("gfx90a", start + "v_fma_mix_f32 v1, v2, v3, 0.5 op_sel:[1,0,0] op_sel_hi:[1,1,0]", Bits(6.5));
  ExpectValue("gfx90a", start + "v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[1,0]", 0x40003c00);
  ExpectValue("gfx1100", "v_dot4_i32_iu8 v1, 0x80ff, 0x2ff, 1 neg_lo:[1,0,0]", 1 - 255 - 256);
}

TEST(DualIssue, BothHalvesReadBeforeEitherWrites) {
  ExpectLanes("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_add_nc_u32 v1, 1, v0",
              [](uint32_t l) { return l + 1; });
}

TEST(SmallFloats, UseEachTargetsEncoding) {
  ExpectValue("gfx942", "v_cvt_pk_fp8_f32 v1, 1.0, -2.0 op_sel:[0,0,1]", 0xc84003e7);
  ExpectValue("gfx950", "v_cvt_pk_fp8_f32 v1, 1.0, -2.0", 0xc038);
  ExpectValue("gfx950", "v_cvt_pk_bf8_f32 v1, 0x49742400, 1.0", 0x3c7c);
  ExpectValue("gfx950",
              "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\nv_cvt_pk_bf8_f32 v1, 0x49742400, 1.0",
              0x3c7b);
  ExpectValue("gfx1201", "v_mov_b32 v2, 0x3c0000\nv_cvt_f32_fp8_e64 v1, v2 byte_sel:2", Bits(1.5));
  ExpectValue("gfx950", "v_cvt_scalef32_pk_fp4_f32 v1, 4.0, -1.0, 2.0 op_sel:[0,0,0,1]", 0x9403e7);
  ExpectValue("gfx950", "v_mov_b32 v2, 0xc0380000\nv_cvt_scalef32_pk_bf16_fp8 v1, v2, 4.0 op_sel:[1,0,0]",
              0xc1004080);
  ExpectValue("gfx950", "v_cvt_pk_bf16_f32 v1, 0x3f818000, 0x3f808000", 0x3f803f82);
}

TEST(SmallFloats, SixBitOnesPackThirtyTwoToSixRegisters) {
  // v[16:31] and v[32:47] interleave, so the elements are 1, -3, 0, 0 and so on, halved.
  const std::string pack =
      "v_mov_b32 v16, 1.0\nv_mov_b32 v32, 0xc0400000\nv_mov_b32 v47, 4.0\nv_cvt_scalef32_2xpk16_fp6_f32 "
      "v[2:7], v[16:31], v[32:47], 2.0\n";
  ExpectValue("gfx950", pack + "v_mov_b32 v1, v2", 0x04 | 0x2c << 6);
  ExpectValue("gfx950", pack + "v_cvt_scalef32_pk32_f32_fp6 v[64:95], v[2:7], 4.0\nv_add_f32 v1, v65, v95",
              Bits(2));
  ExpectValue("gfx950", pack + "v_cvt_scalef32_pk32_f16_fp6 v[64:79], v[2:7], 2.0\nv_mov_b32 v1, v64",
              0xc2003c00);
}

TEST(Mode, DenormalsAreFlushedAsAsked) {
  const auto with = [](int denormals, const char* line) {
    return "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), " + std::to_string(denormals) + "\n" + line;
  };
  ExpectValue("gfx90a", with(3, "v_mul_f32 v1, 0x400000, 2.0"), 0x800000);
  ExpectValue("gfx90a", with(2, "v_mul_f32 v1, 0x400000, 2.0"), 0);
  ExpectValue("gfx90a", with(2, "v_mul_f32 v1, 0x80800000, 0.5"), 0x80400000);
  ExpectValue("gfx90a", with(1, "v_mul_f32 v1, 0x80800000, 0.5"), 0x80000000);
  ExpectValue("gfx1100", "s_denorm_mode 3\nv_add_f16_e64 v1.l, 1, 1", 0);
}

TEST(Mode, RoundingFollowsEachField) {
  const std::string third = "v_add_f32 v1, 0x33000000, 1.0";  // 1 + 2^-25
  ExpectValue("gfx1100", third, Bits(1));
  ExpectValue("gfx1100", "s_round_mode 0x1\n" + third, Bits(1) + 1);
  ExpectValue("gfx1100", "s_round_mode 0x4\n" + third, Bits(1));
  ExpectValue("gfx1100", "s_round_mode 0xc\nv_cvt_f16_f32_e32 v1.l, 0x3f801fff", 0x3c00);
  ExpectValue("gfx1100", "s_round_mode 0x8\nv_cvt_f16_f32_e32 v1.l, 0xbf800001", 0xbc01);
}

TEST(Mode, TheBitsPastTheEndOfTwoOverPiArePositiveZeroWhenRoundingDown) {
  for (int simd = 0; simd <= static_cast<int>(BestSimd()); ++simd) {
    Bench bench("gfx1100", static_cast<Simd>(simd));
    bench.Run("v_mov_b32 v3, 1\ns_round_mode 0x8\nv_trig_preop_f64 v[2:3], 1.0, 31");
    EXPECT_EQ(bench.v(3)[0], 0) << "host path " << simd;
  }
}

TEST(NotANumber, EveryResultIsThePositiveQuietOneOnEveryHostPath) {
  // v[2:3] is negative, v[4:5] is zero, v6 is infinite, and v[8:9] is a negative NaN with a payload.
  const std::string start =
      "v_mov_b32 v2, 0xbf80bc00\nv_mov_b32 v3, 0xbff00000\nv_mov_b32 v4, 0\nv_mov_b32 v5, 0\n"
      "v_mov_b32 v6, 0x7f800000\nv_mov_b32 v8, 0xffc1fe01\nv_mov_b32 v9, 0xfff80001\n";
  const std::vector<std::pair<uint32_t, std::vector<std::string>>> cases = {
      {0x7e00, {"v_sqrt_f16 v1, v2", "v_rsq_f16 v1, v2", "v_log_f16 v1, v2", "v_add_f16 v1, v8, v2"}},
      {0x7fc00000,
       {"v_sqrt_f32 v1, v2", "v_sqrt_f32 v1, v8", "v_rsq_f32 v1, v2", "v_log_f32 v1, v2", "v_sin_f32 v1, v6",
        "v_sub_f32 v1, v6, v6", "v_mul_f32 v1, v4, v6", "v_fma_f32 v1, v4, v6, v2", "v_fract_f32 v1, v6",
        "v_rcp_f32 v1, v8", "v_trunc_f32 v1, v8", "v_max_f32 v1, v8, v8", "v_cvt_f32_f64 v1, v[8:9]"}},
      {0x7ff80000,
       {"v_sqrt_f64 v[0:1], v[2:3]", "v_rsq_f64 v[0:1], v[2:3]", "v_add_f64 v[0:1], v[8:9], v[4:5]",
        "v_cvt_f64_f32 v[0:1], v8"}}};
  for (int simd = 0; simd <= static_cast<int>(BestSimd()); ++simd) {
    Bench bench("gfx90a", static_cast<Simd>(simd));
    bench.Run(start);
    for (const auto& [expected, lines] : cases) {
      for (const std::string& line : lines) {
        bench.Run("v_mov_b32 v1, 0\n" + line);
        EXPECT_THAT(bench.v(1).lanes, testing::Each(expected)) << line << " on host path " << simd;
      }
    }
  }
}

TEST(Shuffles, ReachTheRightLanes) {
  ExpectLanes("gfx90a", "v_lshlrev_b32 v2, 2, v0\nds_bpermute_b32 v1, v2, v0 offset:8",
              [](uint32_t l) { return (l + 2) % 64; });
  ExpectLanes("gfx1100 wave64", "v_lshlrev_b32 v2, 2, v0\nds_bpermute_b32 v1, v2, v0 offset:8",
              [](uint32_t l) { return l / 32 * 32 + (l + 2) % 32; });
  ExpectLanes("gfx90a", "v_lshlrev_b32 v2, 2, v0\nds_permute_b32 v1, v2, v0 offset:8",
              [](uint32_t l) { return (l + 62) % 64; });
  ExpectLanes("gfx90a", "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", [](uint32_t l) { return l ^ 4; });
  ExpectLanes("gfx950", "v_permlane32_swap_b32_e32 v1, v0", [](uint32_t l) { return l < 32 ? 999 : l - 32; });
  ExpectLanes("gfx950", "v_permlane16_swap_b32_e32 v0, v1",
              [](uint32_t l) { return l / 16 % 2 == 0 ? l + 16 : 999; });
  ExpectLanes("gfx1100", "v_permlanex16_b32 v1, v0, 0x76543210, 0xfedcba98",
              [](uint32_t l) { return l ^ 16; });
  ExpectLanes("gfx90a", "v_readlane_b32 s4, v0, 40\nv_writelane_b32 v1, s4, 2",
              [](uint32_t l) { return l == 2 ? 40 : 999; });
}

TEST(Indexing, M0OffsetsRegistersAndVskipSkips) {
  ExpectValue("gfx90a",
              "v_mov_b32 v7, 42\ns_set_gpr_idx_on 5, gpr_idx(SRC0)\nv_mov_b32 v1, v2\ns_set_gpr_idx_off", 42);
  ExpectValue("gfx1100", "s_mov_b32 m0, 1\nv_movreld_b32_e32 v0, 42", 42);
  ExpectValue("gfx90a", "s_setvskip 1, 0\nv_mov_b32 v1, 1\ns_setvskip 0, 0", 999);
}

TEST(Buffers, AreRangeCheckedByDword) {
  const std::string start = "s_mov_b32 s2, 44\ns_mov_b32 s3, 0x31004000\nv_lshlrev_b32 v2, 3, v0\n";
  for (const char* target : {"gfx90a", "gfx1100"}) {
    ExpectLanes(target, start + "buffer_load_dwordx2 v[1:2], v2, s[0:3], 0 offen",
                [](uint32_t l) { return l < 6 ? Dword(8 * l) : 0; });
    ExpectLanes(target, start + "buffer_load_dwordx2 v[0:1], v2, s[0:3], 4 offen offset:4",
                [](uint32_t l) { return l < 4 ? Dword(8 * l + 12) : 0; });
  }
}

TEST(Loads, D16ClearsTheOtherHalfOnlyWithSramEcc) {
  const std::string load = "v_mov_b32 v2, 0\nglobal_load_sbyte_d16_hi v1, v2, s[0:1] offset:200";
  ExpectValue("gfx90a", load, 0xffc80000);
  ExpectValue("gfx1030", load, 0xffc803e7);
}

TEST(Loads, IntoLdsLandAtM0ByLane) {
  ExpectLanes("gfx950", R"(s_mov_b32 m0, 0x400
                           v_mov_b32 v2, 32
                           global_load_lds_dwordx4 v2, s[0:1] offset:16
                           v_lshlrev_b32 v2, 4, v0
                           ds_read_b32 v1, v2 offset:1044)",
              [](uint32_t) { return Dword(52); });
}

TEST(Loads, TransposedOnesGiveEachLaneAColumn) {
  // Lane l supplies halfwords 4l to 4l + 3 of a matrix that has 16 in a row.
  ExpectLanes("gfx950", R"(v_lshlrev_b32 v2, 3, v0
                           v_mul_u32_u24 v4, 0x40004, v0
                           v_add_u32 v5, 0x30002, v4
                           v_add_u32 v4, 0x10000, v4
                           ds_write_b64 v2, v[4:5]
                           ds_read_b64_tr_b16 v[0:1], v2)",
              [](uint32_t l) { return (l / 16 * 64 + l % 16 + 32) * 0x10001 + 0x100000; });
}

TEST(Global, ATransposingLoadTurnsEightRowsOfHalvesIntoColumns) {
  Bench bench("gfx1201");
  for (size_t half = 0; half < 256; ++half) bench.buffer().bytes[2 * half] = half;
  for (uint32_t lane = 0; lane < 32; ++lane) bench.v(2)[lane] = 16 * lane;
  bench.Run("global_load_tr_b128 v[4:7], v2, s[0:1]");
  // Halves 2 and 3 of lane 13 are column 5 of rows 10 and 11.
  EXPECT_EQ(bench.v(5)[13], (11U * 8 + 5) << 16 | (10 * 8 + 5));
}

TEST(Flat, EachLaneGoesToItsOwnMemory) {
  const auto through = [](const char* aperture) {
    return std::string("s_mov_b64 s[4:5], ") + aperture +
           "\nv_mov_b32 v3, s5\nv_and_b32 v2, 15, v0\nv_lshlrev_b32 v2, 2, v2\nflat_store_dword v[2:3], v0\n";
  };
  ExpectLanes("gfx942", through("src_shared_base") + "ds_read_b32 v1, v2",
              [](uint32_t l) { return 48 + l % 16; });
  ExpectLanes("gfx942", through("src_private_base") + "scratch_load_dword v1, v2, off",
              [](uint32_t l) { return l; });
}

TEST(Atomics, ApplyLaneByLane) {
  const std::string start = "v_mov_b32 v2, 0\nds_write_b32 v2, v2\nglobal_store_dword v2, v2, s[0:1]\n";
  ExpectLanes("gfx90a", start + "global_atomic_add v1, v2, v0, s[0:1] glc",
              [](uint32_t l) { return l * (l - 1) / 2; });
  ExpectLanes("gfx90a", start + "v_mov_b32 v3, 4\nds_inc_rtn_u32 v1, v2, v3",
              [](uint32_t l) { return l % 5; });
  // Each lane expects its own number, and stores the next.
  const std::string chain = start + "v_add_u32 v4, 1, v0\nv_mov_b32 v5, v0\n";
  ExpectLanes("gfx90a", chain + "global_atomic_cmpswap v1, v2, v[4:5], s[0:1] glc", std::identity());
  ExpectLanes("gfx90a", chain + "ds_cmpst_rtn_b32 v1, v2, v5, v4", std::identity());
  ExpectLanes("gfx1100", chain + "ds_cmpstore_rtn_b32 v1, v2, v4, v5", std::identity());
  ExpectValue("gfx942",
              start +
                  "v_mov_b32 v3, 0xbf803f80\nglobal_atomic_pk_add_bf16 v2, v3, s[0:1]\nglobal_load_dword v1, "
                  "v2, s[0:1]",
              0xc2804280);
  ExpectValue("gfx90a",
              start + "s_mov_b32 s4, 7\ns_atomic_dec s4, s[0:1], 0x0 glc\nglobal_load_dword v1, v2, s[0:1]",
              7);
}

TEST(Unmodelled, NamesWhatIsMissing) {
  const auto reason = [](const char* line) -> std::string {
    try {
      Bench("gfx90a").Run(line);
    } catch (const Unmodelled& unmodelled) {
      return unmodelled.reason;
    }
    return "";
  };
  EXPECT_THAT(reason("v_cubeid_f32 v0, v1, v2, v3"), HasSubstr("v_cubeid_f32"));
  EXPECT_THAT(reason("buffer_load_dword v[0:1], off, s[0:3], 0 tfe"), HasSubstr("tfe"));
  EXPECT_THAT(reason("s_setpc_b64 s[0:1]"), HasSubstr("jumped"));
}

}  // namespace
}  // namespace wavegate::emulator
