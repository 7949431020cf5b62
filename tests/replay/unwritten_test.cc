// Uses of registers, private memory and LDS that nothing has written.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "small_kernel.h"

namespace wavegate::races {
namespace {

using absl::StrCat;

// Nothing writes v10, s20 or LDS.
const std::string kStoreV4 = "\nDRAIN\nglobal_store_dword v1, v4, s[4:5]";

// The kind and the first reader of what is stored, which a plan's runner would go on to confirm.
std::string Stored(const std::string& body, const Launch& launch = {.waves = 1}) {
  const Replayed replayed = Replay(body + kStoreV4, launch);
  EXPECT_THAT(replayed.findings, testing::IsEmpty()) << body;
  if (replayed.result.divergences.empty()) return "";
  return std::string(InfoOf(replayed.result.divergences.front().finding.kind).name);
}

TEST(Unwritten, ARegisterIsFollowedToTheStore) {
  for (const char* use :
       {"v_mov_b32 v4, v10", "v_max_f32 v4, 1.0, v10", "v_min_f32 v4, -1.0, v10", "v_mul_f32 v4, 0, v10",
        "v_and_b32 v4, 1, v10", "s_add_u32 s8, s20, 1\nv_mov_b32 v4, s8", "v_cndmask_b32 v4, 0, v0, vcc",
        "s_mov_b64 exec, 1\nv_mov_b32 v4, 0\ns_mov_b64 exec, 3"})
    EXPECT_EQ(Stored(use), "register-uninitialized") << use;
}

TEST(Unwritten, WhatIsMaskedOrSelectedAwayIsNoUse) {
  for (const char* use : {"v_and_b32 v4, 0, v10", "v_mul_lo_u32 v4, v10, 0",
                          "s_mov_b64 vcc, -1\nv_cndmask_b32 v4, v10, v0, vcc",
                          "v_mov_b32 v4, v10\nv_mov_b32 v4, 1", "s_mov_b64 exec, 1\nv_mov_b32 v4, 0",
                          "v_writelane_b32 v10, s6, 3\nv_readlane_b32 s8, v10, 3\nv_mov_b32 v4, s8",
                          "s_andn2_b64 s[20:21], s[20:21], exec\nv_cndmask_b32 v4, 0, v0, s[20:21]"})
    EXPECT_EQ(Stored(use), "") << use;
}

TEST(Unwritten, EachHalfOfARegisterCounts) {
  const std::string low = "global_load_short_d16 v4, v1, s[4:5]\nDRAIN\n";
  const Launch launch{"gfx1100", 1};
  EXPECT_EQ(Stored(low, launch), "register-uninitialized");
  EXPECT_EQ(Stored(low + "v_and_b32 v4, 0xffff, v4", launch), "");
  EXPECT_EQ(Stored(low + "global_load_short_d16_hi v4, v1, s[4:5]", launch), "");
}

TEST(Unwritten, ABranchOrAnAddressIsAFindingByItself) {
  EXPECT_EQ(Findings(When("s20", 0, "s_nop 0")), "error register-uninitialized s_cmp_lg_u32");
  EXPECT_EQ(Findings("v_cmpx_eq_u32 vcc, 0, v10"), "error register-uninitialized v_cmpx_eq_u32");
  EXPECT_EQ(Findings("v_and_b32 v5, 4, v10\nglobal_load_dword v4, v5, s[4:5]"),
            "error register-uninitialized v_and_b32");
  EXPECT_EQ(Findings("ds_read_b32 v5, v1\nDRAIN\nv_and_b32 v5, 4, v5\nds_read_b32 v4, v5"),
            "error lds-uninitialized ds_read_b32");
}

TEST(Unwritten, LdsCarriesItAndAtomicsDoNotClearIt) {
  const std::string read = "ds_read_b32 v4, v1\nDRAIN\n";
  EXPECT_EQ(Stored(read + "v_max_f32 v4, 1.0, v4"), "lds-uninitialized");
  EXPECT_EQ(Stored("ds_write_b16 v1, v0\n" + read), "lds-uninitialized");
  EXPECT_EQ(Stored("ds_add_u32 v1, v0\n" + read), "lds-uninitialized");
  EXPECT_EQ(Stored("ds_write_b32 v1, v10\n" + read), "register-uninitialized");
  EXPECT_EQ(Stored("ds_and_b32 v1, v3\n" + read), "");
  EXPECT_EQ(Stored("ds_write_b32 v1, v10\nds_write_b32 v1, v0\n" + read), "");
  EXPECT_EQ(Stored(read + "v_mov_b32 v4, 0"), "");
}

TEST(Unwritten, SoDoesPrivateMemory) {
  const Launch launch{
      "gfx942", 1, 1, {}, ".amdhsa_private_segment_fixed_size 16\n.amdhsa_enable_private_segment 1"};
  const std::string read = "scratch_load_dword v4, v3, off offset:4";
  EXPECT_EQ(Stored("scratch_store_dword v3, v0, off\n" + read, launch), "scratch-uninitialized");
  EXPECT_EQ(Stored("scratch_store_dword v3, v10, off offset:4\n" + read, launch), "register-uninitialized");
  EXPECT_EQ(Stored("scratch_store_dword v3, v0, off offset:4\n" + read, launch), "");
}

TEST(Unwritten, TheRealRunIsLeftAsItWas) {
  const Replayed replayed =
      Replay(StrCat("ds_add_u32 v1, v10\nds_read_b32 v4, v1\nDRAIN\nv_add_u32 v4, v4, v0", kStoreV4));
  EXPECT_EQ(replayed.output[70], 69);
}

}  // namespace
}  // namespace wavegate::races
