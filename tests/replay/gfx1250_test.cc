// gfx1250's instructions that compiled C does not reach, against values worked out from the ISA guide.
#include <gmock/gmock.h>

#include <span>

#include "analyzers/isa/number_formats.h"
#include "bench.h"

namespace wavegate::emulator {
namespace {

using numeric::Bits;
using testing::ElementsAreArray;
using testing::HasSubstr;

class Gfx1250 : public testing::Test {
 protected:
  Gfx1250() {
    for (uint32_t word = 0; word < Bench::kBufferBytes / 4; ++word) memory()[word] = word;
    std::ranges::fill(lds(), kUntouched);
  }

  std::span<uint32_t> memory() { return {reinterpret_cast<uint32_t*>(bench_.buffer().bytes.data()), 1024}; }
  std::span<uint32_t> lds() { return {reinterpret_cast<uint32_t*>(bench_.lds().data()), 1024}; }

  // Groups 1 and 2 of a descriptor whose tensor starts at the buffer, and whose tile starts at LDS word 1.
  void Describe(const std::array<uint32_t, 12>& groups, uint32_t first_word = 1) {
    bench_.s(4) = first_word;
    bench_.s(5) = 4;
    bench_.wave().SetPair(6, bench_.buffer().address | uint64_t{2} << 62);
    std::ranges::copy(groups, &bench_.s(8));
  }

  void ExpectTile(std::vector<uint32_t> words) {
    bench_.Run("tensor_load_to_lds s[4:7], s[8:15], s[16:19], s[20:23]");
    words.insert(words.begin(), kUntouched);
    words.push_back(kUntouched);
    EXPECT_THAT(lds().first(words.size()), ElementsAreArray(words));
  }

  std::string Refusal(const std::string& lines) {
    try {
      bench_.Run(lines);
    } catch (const Unmodelled& unmodelled) {
      return unmodelled.reason;
    }
    return "";
  }

  static constexpr uint32_t kUntouched = 9999;
  static constexpr uint32_t kWords = 2 << 16;
  Bench bench_{"gfx1250"};
};

TEST_F(Gfx1250, EachOperandHasItsOwnBankOfRegisters) {
  for (int bank = 0; bank < 4; ++bank) bench_.v(256 * bank + 1)[3] = 10 + bank;
  // From the low bits up: the three sources, and then the destination.
  bench_.Run(R"(s_set_vgpr_msb 0xc9
                v_mad_u32_u24 v1, v1, v1, v1)");
  EXPECT_EQ(bench_.v(769)[3], 11 * 12 + 10);
  EXPECT_EQ(bench_.v(1)[3], 10);
}

// A constant gives them in its bits 19:12, whatever field it is written to.
TEST_F(Gfx1250, ModeHoldsTheBanksWithTheDestinationFirst) {
  bench_.v(513)[0] = 7;
  bench_.Run(R"(s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 0x9001
                v_mov_b32 v2, v1
                s_set_vgpr_msb 0xc0
                s_getreg_b32 s3, hwreg(HW_REG_WAVE_MODE, 12, 8))");
  EXPECT_EQ(bench_.v(258)[0], 7);
  EXPECT_EQ(bench_.s(3), 3);
}

TEST_F(Gfx1250, AnOffsetMayCountElementsAndBeNegative) {
  bench_.Run(R"(s_add_nc_u64 s[2:3], s[0:1], 0x400
                v_sub_nc_u32 v1, 0, v0
                global_load_b64 v[2:3], v1, s[2:3] offset:4 scale_offset)");
  EXPECT_EQ(bench_.v(2)[5], 256 - 2 * 5 + 1);
}

TEST_F(Gfx1250, ABuffersSizeStartsAfterItsFiftySevenBitAddress) {
  bench_.wave().SetPair(4, bench_.buffer().address | uint64_t{140 % 128} << 57);
  bench_.s(6) = 140 / 128;
  bench_.Run(R"(v_lshlrev_b32 v1, 3, v0
                buffer_load_b32 v2, v1, s[4:7], null offen)");
  EXPECT_EQ(bench_.v(2)[17], 34);
  EXPECT_EQ(bench_.v(2)[18], 0);
}

TEST_F(Gfx1250, AScalarLoadCountsRecordsInStrides) {
  bench_.wave().SetPair(4, bench_.buffer().address | uint64_t{3} << 57);
  bench_.s(7) = 4 << 12;
  bench_.Run("s_buffer_load_b64 s[8:9], s[4:7], 0x8");
  EXPECT_EQ(bench_.wave().Pair(8), 2);
}

// The tensors below have rows that are 10 words apart.
TEST_F(Gfx1250, ATileIsZeroPastItsTensorsEdges) {
  Describe({kWords, 2 << 16, 2 << 16, 3 << 16, 3, 10});
  ExpectTile({0, 1, 0, 10, 11, 0, 0, 0, 0});
}

TEST_F(Gfx1250, PaddingSkipsWordsOfLds) {
  Describe({kWords | 1 << 20 | 1 << 22, 9 << 16, 9 << 16, 3 << 16, 2, 10});
  ExpectTile({0, 1, 2, 10, kUntouched, 11, 12});
}

TEST_F(Gfx1250, ATileMayHaveAThirdDimension) {
  Describe({kWords, 9 << 16, 9 << 16, 1 << 16, 2 | 2 << 16, 10, 100 << 16, 0, 9});
  ExpectTile({0, 10, 100, 110});
}

TEST_F(Gfx1250, ATileMayBeRepeatedFurtherOn) {
  Describe({kWords | 1 << 19, 9 << 16, 9 << 16, 2 << 16, 1, 10, 0, 0, 0, 3, 20, 1 << 16});
  ExpectTile({0, 1, kUntouched, 20, 21});
}

TEST_F(Gfx1250, RowsMayBeListed) {
  Describe({kWords, 9 << 16, 9 << 16, 2 << 16, 3, 10, 0, 0, 7 | 9 << 16, 2}, 1 | 1U << 31);
  ExpectTile({70, 71, 0, 0, 20, 21});
}

TEST_F(Gfx1250, AStoreStopsAtItsTensorsEdges) {
  Describe({kWords, 2 << 16, 1 << 16, 3 << 16, 2, 4});
  bench_.Run("tensor_store_from_lds s[4:7], s[8:15]");
  EXPECT_THAT(memory().first(6), ElementsAreArray({kUntouched, kUntouched, 2U, 3U, 4U, 5U}));
}

TEST_F(Gfx1250, ADescriptorOfAnotherTypeMovesNothing) {
  Describe({kWords, 9 << 16, 9 << 16, 2 << 16, 1, 10});
  bench_.s(7) &= ~(3U << 30);
  ExpectTile({});
}

TEST_F(Gfx1250, ADescriptorThatMeansNothingIsRefused) {
  Describe({kWords | 3, 1 << 16, 1 << 16, 1 << 16, 1});
  EXPECT_THAT(Refusal("tensor_load_to_lds s[4:7], s[8:15]"), HasSubstr("needs a cluster"));
  bench_.s(4) = 2;
  EXPECT_THAT(Refusal("tensor_load_to_lds s[4:7], s[8:15]"), HasSubstr("not valid"));
}

TEST_F(Gfx1250, ABarrierInLdsStartsAgainInItsNextPhase) {
  lds()[0] = lds()[1] = 2;
  bench_.Run(R"(s_mov_b32 exec_lo, 15
                v_mov_b32 v2, 1
                ds_atomic_barrier_arrive_rtn_b64 v[4:5], v1, v[2:3])");
  EXPECT_EQ(bench_.v(4)[2], 0);
  EXPECT_EQ(bench_.v(4)[3], 7U << 29 | 2);
  EXPECT_EQ(lds()[0], 7U << 29 | 1);
}

TEST_F(Gfx1250, EightLanesTransposeTheirHalves) {
  for (uint32_t word = 0; word < 128; ++word) lds()[word] = 2 * word | (2 * word + 1) << 16;
  bench_.Run(R"(v_lshlrev_b32 v1, 4, v0
                ds_load_tr16_b128 v[4:7], v1)");
  // Lane 11 gets the fourth half of lanes 8 to 15.
  EXPECT_EQ(bench_.v(5)[11], (8 * 10 + 3) | (8 * 11 + 3) << 16);
}

// A is all ones, as bytes, and B all twos, as nibbles. So each product is 2, times its block's two scales.
TEST_F(Gfx1250, EachScaleOfAMatrixCoversOneBlockOfARow) {
  for (int lane = 0; lane < 32; ++lane) {
    for (int reg = 0; reg < 16; ++reg) bench_.v(64 + reg)[lane] = 0x38383838;
    for (int reg = 0; reg < 8; ++reg) bench_.v(96 + reg)[lane] = 0x44444444;
    bench_.v(110)[lane] = 0x7f7f7f7fU + (lane == 3 ? 0x03020100 : 0);
    bench_.v(111)[lane] = 0x7f7f7f7fU + (lane == 16 + 5 ? 0x01000000 : 0);
  }
  bench_.Run(
      "v_wmma_scale_f32_16x16x128_f8f6f4 v[8:15], v[64:79], v[96:103], 0, v110, v111 "
      "matrix_b_fmt:MATRIX_FMT_FP4 matrix_b_scale:MATRIX_SCALE_ROW1");
  EXPECT_EQ(bench_.v(8 + 2)[4], Bits(64 * 4));
  EXPECT_EQ(bench_.v(8 + 3)[4], Bits(64 * (1 + 2 + 4 + 8)));
  EXPECT_EQ(bench_.v(8 + 3)[5], Bits(64 * (1 + 2 + 4 + 16)));
}

TEST_F(Gfx1250, WhatIsNotEmulatedIsNamed) {
  EXPECT_THAT(Refusal("v_swmmac_f32_16x16x64_f16 v[8:15], v[64:71], v[96:111], v128"),
              HasSubstr("v_swmmac_f32_16x16x64_f16"));
  EXPECT_THAT(Refusal("v_prng_b32 v1, v2"), HasSubstr("v_prng_b32"));
}

}  // namespace
}  // namespace wavegate::emulator
