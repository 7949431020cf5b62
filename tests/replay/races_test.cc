// Races in registers and LDS, bounds and scheduling, on kernels of a few lines.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "small_kernel.h"

namespace wavegate::races {
namespace {

using absl::StrCat;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Registers, AWaitCompletesAllButThatManyOfAnOrderedQueue) {
  const std::string loads = kLoad + "global_load_dword v5, v1, s[4:5]\nglobal_load_dword v6, v1, s[4:5]\n";
  EXPECT_EQ(Findings(loads + "s_waitcnt vmcnt(2)\nv_mov_b32 v7, v4"), "");
  EXPECT_EQ(Findings(loads + "s_waitcnt vmcnt(2)\nv_mov_b32 v7, v5"),
            "error read-before-wait global_load_dword > v_mov_b32: s_waitcnt vmcnt(1)");
  EXPECT_EQ(
      Findings(
          "s_load_dword s8, s[4:5], 0\ns_load_dword s9, s[4:5], 0\ns_waitcnt lgkmcnt(1)\ns_mov_b32 s8, 0"),
      "error write-before-wait s_load_dword > s_mov_b32: s_waitcnt lgkmcnt(0)");
}

TEST(Registers, AFullCounterCompletesTheOldest) {
  const auto after = [](int younger) {
    return "ds_read_b32 v4, v1\n" + Repeated("ds_write_b32 v1, v0", younger) + "v_mov_b32 v5, v4";
  };
  EXPECT_THAT(Findings(after(14)), HasSubstr("error read-before-wait"));
  EXPECT_EQ(Findings(after(15)), "");
  EXPECT_THAT(Findings(after(15), {.options = {.include_info = true}}), HasSubstr("info back-pressure"));
  EXPECT_THAT(Findings(after(15), {.options = {.rely_on_back_pressure = false}}),
              HasSubstr("error read-before-wait"));
}

TEST(Registers, LoadsLandInOrderBeforeGfx12) {
  EXPECT_EQ(Findings(kLoad + kLoad, {"gfx1100"}), "");
  EXPECT_THAT(Findings(kLoad + kLoad, {"gfx1201"}), HasSubstr("error write-before-wait"));
  EXPECT_THAT(Findings(kLoad + "ds_read_b32 v4, v1"), HasSubstr("error write-before-wait"));
}

TEST(Registers, OtherLanesAreSafeBeforeGfx11) {
  const std::string load = "s_mov_b64 exec, 1\n" + kLoad + "s_mov_b64 exec, 2\n";
  EXPECT_EQ(Findings(load + "v_mov_b32 v4, 0"), "");
  EXPECT_THAT(Findings(load + "v_mov_b32 v4, 0", {"gfx1100"}), HasSubstr("warning partial-register"));
  EXPECT_THAT(Findings(load + "v_mov_b32 v5, v4 row_shr:1"), HasSubstr("error read-before-wait"));
}

TEST(Registers, AFlatLoadNeedsOnlyTheCounterOfItsMemory) {
  const std::string load = "v_mov_b32 v6, s4\nv_mov_b32 v7, s5\nflat_load_dword v4, v[6:7]\n";
  EXPECT_EQ(Findings(load + "s_waitcnt vmcnt(0)\nv_mov_b32 v5, v4"), "");
  EXPECT_THAT(Findings(load + "s_waitcnt lgkmcnt(0)\nv_mov_b32 v5, v4"), HasSubstr("s_waitcnt vmcnt(0)"));
}

const std::string kWrite = "ds_write_b32 v1, v0\n";
const std::string kReadOther = "ds_read_b32 v4, v2\n";

TEST(Lds, AnAccessMustCompleteAndThenCrossABarrier) {
  EXPECT_EQ(Findings(kWrite + "DRAIN\nBARRIER\n" + kReadOther), "");
  EXPECT_EQ(Findings(kWrite + "ds_read_b32 v4, v1"), "");
  EXPECT_EQ(Findings(kWrite + "DRAIN\n" + kReadOther), "error lds-race ds_write_b32 > ds_read_b32");
  EXPECT_EQ(Findings(kWrite + "ds_write_b32 v1, v0 offset:1024\nBARRIER\nDRAIN\n" + kReadOther),
            "error lds-race ds_write_b32 > ds_read_b32: s_waitcnt lgkmcnt(1)");
  EXPECT_EQ(Findings(kReadOther + "BARRIER\n" + kWrite),
            "error lds-race ds_read_b32 > ds_write_b32: s_waitcnt lgkmcnt(0)");
  EXPECT_EQ(Findings(kWrite + "BARRIER\nDRAIN\nBARRIER\n" + kReadOther), "");
}

TEST(Lds, TheVerdictDoesNotDependOnWhichWaveRunsFirst) {
  for (const int writer : {0, 1}) {
    EXPECT_EQ(Findings(When("s7", writer, kWrite) + When("s7", 1 - writer, kReadOther)),
              "error lds-race ds_write_b32 > ds_read_b32");
  }
}

TEST(Lds, OnlySharedBytesConflict) {
  EXPECT_EQ(Findings("ds_write_b16 v1, v0\nds_read_u16 v4, v2 offset:2"), "");
  EXPECT_THAT(Findings(kWrite + "ds_read_u8 v4, v2 offset:3"), HasSubstr("error lds-race"));
  EXPECT_THAT(Findings("ds_write2st64_b32 v1, v0, v0 offset1:4\nds_read_b32 v4, v2 offset:1024"),
              HasSubstr("error lds-race"));
}

TEST(Lds, AWaveThatHasEndedIsOrderedByTheNextBarrier) {
  EXPECT_EQ(Findings(When("s7", 1, kWrite + "s_endpgm") + "BARRIER\n" + kReadOther), "");
}

TEST(Lds, ASplitBarrierPublishesAtItsSignal) {
  EXPECT_THAT(
      Findings("s_barrier_signal -1\n" + kWrite + "DRAIN\ns_barrier_wait -1\n" + kReadOther, {"gfx1201"}),
      HasSubstr("error lds-race"));
}

TEST(Lds, ALoadIntoLdsNeedsVmcntEvenInItsOwnWave) {
  const std::string load = "s_lshl_b32 m0, s7, 8\nglobal_load_lds_dword v1, s[4:5]\n";
  const std::string read = "ds_read_b32 v4, v1\n";
  EXPECT_EQ(Findings(load + "s_waitcnt vmcnt(0)\n" + read, {"gfx942"}), "");
  EXPECT_EQ(Findings(load + read, {"gfx942"}),
            "error lds-race global_load_lds_dword > ds_read_b32: s_waitcnt vmcnt(0)");
  EXPECT_EQ(Findings(read + load, {"gfx942"}),
            "error lds-race ds_read_b32 > global_load_lds_dword: s_waitcnt lgkmcnt(0)");
}

TEST(Lds, EqualValuesAreOnlyAWarning) {
  const std::string same_place = "v_and_b32 v5, 255, v1\n";
  EXPECT_EQ(Findings(same_place + "ds_write_b32 v5, v5\nds_read_b32 v4, v5"),
            "warning lds-race ds_write_b32 > ds_write_b32");
  EXPECT_EQ(Findings(same_place + "ds_write_b32 v5, v0"), "error lds-race ds_write_b32 > ds_write_b32");
  EXPECT_EQ(Findings("ds_write_b32 v3, v3", {.waves = 1}), "");
  EXPECT_EQ(Findings("ds_write_b32 v3, v0", {.waves = 1}), "warning lds-race ds_write_b32 > ds_write_b32");
}

TEST(Lds, EqualValuesHideNoLaterOneWhicheverWaveWritesIt) {
  const std::string zero = "ds_write_b32 v3, v3\n";
  for (const char* later : {"v_mov_b32 v5, 1\nds_write_b8 v3, v5", "ds_add_u32 v3, v3"}) {
    for (const int wave : {0, 1, 2}) {
      const std::string change = When("s7", wave, later);
      EXPECT_THAT(Findings(zero + change, {.waves = 3}), HasSubstr("error lds-race")) << change;
      EXPECT_THAT(Findings(StrCat(zero, zero, change), {.waves = 3}), HasSubstr("error lds-race")) << change;
      EXPECT_EQ(Findings(StrCat(zero, "DRAIN\nBARRIER\n", change), {.waves = 3}),
                "warning lds-race ds_write_b32 > ds_write_b32");
    }
  }
}

TEST(Lds, AnEqualValueHidesNoEarlierOne) {
  const std::string one = "v_mov_b32 v5, 1\nds_write_b32 v3, v5\n";
  for (const int wave : {0, 1}) {
    EXPECT_THAT(Findings(StrCat(When("s7", wave, "ds_write_b32 v3, v3"), one, one)),
                HasSubstr("error lds-race"));
  }
}

TEST(Lds, AtomicsRaceOnlyWithPlainAccesses) {
  EXPECT_EQ(Findings("ds_add_u32 v3, v0"), "");
  EXPECT_EQ(Findings("ds_add_u32 v3, v0\nds_read_b32 v4, v3"), "error lds-race ds_add_u32 > ds_read_b32");
}

// The word at 2044, which starts as zero.
const std::string kClearFlag =
    "v_mov_b32 v8, 1\n" + When("s7", 0, "ds_write_b32 v3, v3 offset:2044") + "DRAIN\nBARRIER\n";
const std::string kSetFlag = "ds_write_b32 v3, v8 offset:2044\n";

std::string AwaitFlag(int value) {
  return StrCat("1: ds_read_b32 v6, v3 offset:2044\nDRAIN\nv_cmp_ne_u32 vcc, ", value,
                ", v6\ns_cbranch_vccnz 1b\n");
}

TEST(LdsFlags, AFlagOrdersWhatItsWaveDidBefore) {
  for (const int writer : {0, 1}) {
    const auto hand_over = [&](const std::string& produce) {
      return Findings(kClearFlag + When("s7", writer, produce) +
                      When("s7", 1 - writer, AwaitFlag(1) + kReadOther));
    };
    EXPECT_EQ(hand_over(kWrite + kSetFlag), "");
    EXPECT_EQ(hand_over(kWrite + "s_mov_b64 exec, 1\nds_add_u32 v3, v8 offset:2044"), "");
    EXPECT_EQ(hand_over(kSetFlag + kWrite), "error lds-race ds_write_b32 > ds_read_b32");
  }
}

TEST(LdsFlags, OneLookAtAFlagOrdersNothing) {
  EXPECT_THAT(Findings(kClearFlag + When("s7", 0, kWrite + kSetFlag) +
                       When("s7", 1, "ds_read_b32 v6, v3 offset:2044\nDRAIN\n" + kReadOther)),
              HasSubstr("error lds-race"));
}

TEST(LdsFlags, ACountedLoopIsNoPoll) {
  const std::string write = "v_mov_b32 v8, 3\nv_mov_b32 v9, 0\n" + When("s7", 0, kSetFlag);
  for (const char* use : {"v_cmp_eq_u32 vcc, 0, v6\nv_cndmask_b32 v7, v0, v1, vcc\nv_cmp_gt_u32 vcc, 3, v9",
                          "v_cmp_gt_u32 vcc, v6, v9"}) {
    const std::string loop = StrCat("1: ds_read_b32 v6, v3 offset:2044\nDRAIN\nv_add_u32 v9, 1, v9\n", use,
                                    "\ns_cbranch_vccnz 1b");
    EXPECT_EQ(Findings(write + loop), "error lds-race ds_write_b32 > ds_read_b32") << use;
    EXPECT_EQ(Findings(StrCat(write, "DRAIN\nBARRIER\n", loop)), "") << use;
  }
}

TEST(LdsFlags, ALongLoopThatRereadsItsBoundIsNoPoll) {
  const std::string loop =
      "v_mov_b32 v9, 0\n1: ds_read_b32 v6, v3 offset:2044\nDRAIN\nv_add_u32 v9, 1, v9\n"
      "v_cmp_gt_u32 vcc, v6, v9\ns_cbranch_vccnz 1b";
  for (const int writer : {0, 1}) {
    EXPECT_EQ(Findings(StrCat(kClearFlag, When("s7", writer, "v_mov_b32 v8, 5000\n" + kSetFlag), loop)),
              "error lds-race ds_write_b32 > ds_read_b32");
  }
}

TEST(LdsFlags, EachLaneMayPollAFlagOfItsOwn) {
  const std::string clear =
      "v_mov_b32 v8, 1\nv_and_b32 v9, 4, v1\n" + When("s7", 0, "ds_write_b32 v9, v3 offset:2040");
  const std::string await =
      "1: ds_read_b32 v6, v9 offset:2040\nDRAIN\nv_cmp_eq_u32 vcc, 0, v6\ns_cbranch_vccnz 1b\n";
  EXPECT_EQ(Findings(StrCat(clear, "DRAIN\nBARRIER\n",
                            When("s7", 0, "ds_write_b32 v3, v8 offset:2040\n" + await + kReadOther),
                            When("s7", 1, kWrite + kSetFlag))),
            "");
}

TEST(LdsFlags, ALoadIntoLdsMustCompleteBeforeTheFlag) {
  const auto hand_over = [](const std::string& wait) {
    const std::string load = "s_mov_b32 m0, 0\nglobal_load_lds_dword v1, s[4:5]\n";
    return Findings(
        kClearFlag + When("s7", 0, load + wait + kSetFlag) + When("s7", 1, AwaitFlag(1) + kReadOther),
        {"gfx942"});
  };
  EXPECT_EQ(hand_over("s_waitcnt vmcnt(0)\n"), "");
  EXPECT_EQ(hand_over(""), "error lds-race global_load_lds_dword > ds_read_b32");
}

TEST(LdsFlags, OrderPassesThroughAThirdWave) {
  const auto relay = [](const std::string& middle) {
    return Findings(kClearFlag + When("s7", 0, kWrite + kSetFlag) +
                        When("s7", 1, middle + "v_mov_b32 v8, 2\n" + kSetFlag) +
                        When("s7", 2, AwaitFlag(2) + "ds_read_b32 v4, v3"),
                    {.waves = 3});
  };
  EXPECT_EQ(relay(AwaitFlag(1)), "");
  EXPECT_THAT(relay(""), HasSubstr("error lds-race ds_write_b32 > ds_read_b32"));
}

TEST(LdsFlags, ALockGuardsOnlyWhatLiesWithinIt) {
  const std::string lock = kClearFlag + R"(s_mov_b64 exec, 1
                                        1: ds_cmpst_rtn_b32 v6, v3, v3, v8 offset:2044
                                           DRAIN
                                           v_cmp_ne_u32 vcc, 0, v6
                                           s_cbranch_vccnz 1b
                                           )";
  const std::string update = "ds_read_b32 v4, v3\nDRAIN\nv_add_u32 v4, v4, v8\nds_write_b32 v3, v4\n";
  const std::string unlock = "ds_write_b32 v3, v3 offset:2044\n";
  EXPECT_EQ(Findings(lock + update + unlock, {.waves = 4}), "");
  EXPECT_THAT(Findings(lock + unlock + update, {.waves = 4}), HasSubstr("error lds-race"));
}

TEST(LdsFlags, TheLastToCountInMayReadWhatTheOthersWrote) {
  const auto count_in = [](const std::string& start, const char* test) {
    return Findings(StrCat(start, kWrite, "s_mov_b64 exec, 1\nds_add_rtn_u32 v6, v3, v8 offset:2044\nDRAIN\n",
                           test, " vcc, 1, v6\ns_cbranch_vccz 2f\n", kReadOther, "2:"));
  };
  EXPECT_EQ(count_in(kClearFlag, "v_cmp_eq_u32"), "");
  EXPECT_EQ(count_in(kClearFlag, "v_cmp_le_u32"), "");
  EXPECT_EQ(count_in(kClearFlag, "v_cmp_ge_u32"), "error lds-race ds_write_b32 > ds_read_b32");
  EXPECT_EQ(count_in(absl::StrReplaceAll(kClearFlag, {{"BARRIER", ""}}), "v_cmp_eq_u32"),
            "error lds-race ds_write_b32 > ds_add_rtn_u32");
}

TEST(LdsFlags, ARetriedSwapMayStartFromAPlainLoadAndOrdersNothing) {
  const std::string add = R"(s_mov_b64 exec, 1
                             ds_read_b32 v6, v3 offset:2044
                             DRAIN
                          1: v_mov_b32 v5, v6
                             v_add_u32 v7, 1, v5
                             ds_cmpst_rtn_b32 v6, v3, v5, v7 offset:2044
                             DRAIN
                             v_cmp_ne_u32 vcc, v5, v6
                             s_cbranch_vccnz 1b
                             )";
  EXPECT_EQ(Findings(kClearFlag + add), "");
  for (const int wave : {0, 1}) {
    const std::string read_total = When("s7", wave, "ds_read_b32 v9, v3 offset:2044");
    EXPECT_EQ(Findings(StrCat(kClearFlag, add, read_total)), "error lds-race ds_cmpst_rtn_b32 > ds_read_b32");
    EXPECT_EQ(Findings(StrCat(kClearFlag, add, "BARRIER\n", read_total)), "");
  }
  EXPECT_EQ(Findings(kClearFlag + kWrite + add + When("s7", 1, kReadOther)),
            "error lds-race ds_write_b32 > ds_read_b32");
}

TEST(Bounds, AStrayAccessIsAFindingAndTheRunGoesOn) {
  const Replayed past_end = Replay("v_add_u32 v5, 0xff80, v1\nglobal_store_dword v5, v0, s[4:5]");
  EXPECT_THAT(past_end.findings, ElementsAre("error out-of-bounds global_store_dword"));
  EXPECT_TRUE(past_end.result.completed);
  EXPECT_EQ(past_end.output.back(), 31);
  EXPECT_EQ(Findings("global_load_dword v4, v[2:3], off"), "error out-of-bounds global_load_dword");
  EXPECT_EQ(Findings("global_store_dword v3, v0, s[0:1]"), "error out-of-bounds global_store_dword");
  EXPECT_EQ(Findings("ds_write_b32 v1, v0 offset:2000"), "error out-of-bounds ds_write_b32");
  EXPECT_EQ(Findings("v_mov_b32 v16, 0"), "error out-of-bounds v_mov_b32");
}

TEST(Bounds, TensileLiteParksIdleLanesPastLds) {
  const auto write_at = [](const char* base) {
    return Findings(StrCat("v_add_u32 v5, ", base, ", v1\nds_write_b32 v5, v0"));
  };
  EXPECT_EQ(write_at("0xf00000"), "");
  EXPECT_EQ(write_at("0x80000000"), "");
  EXPECT_EQ(write_at("-4"), "error out-of-bounds ds_write_b32");
}

TEST(Bounds, TheSwizzleBitMattersOnlyWithAStride) {
  const auto store = [](const char* high_bits) {
    return Replay(
        StrCat("s_or_b32 s5, s5, ", high_bits,
               "\ns_mov_b32 s6, 1024\ns_mov_b32 s7, 0x20000\nbuffer_store_dword v0, v1, s[4:7], 0 offen"));
  };
  EXPECT_EQ(store("0xc0000000").output[70], 70);
  EXPECT_THAT(store("0x80100000").findings, ElementsAre(HasSubstr("swizzled")));
}

TEST(Progress, WhatCanNeverEndIsADeadlock) {
  EXPECT_EQ(Findings(Poll(0), {"gfx942", 2, 3}), "error deadlock global_load_dword");
  EXPECT_EQ(Findings("1: s_xor_b32 s8, s8, 1\ns_branch 1b"), "error deadlock s_branch");
  EXPECT_THAT(Findings("1: BARRIER\ns_branch 1b"), HasSubstr("error deadlock"));
  EXPECT_EQ(Findings(When("s7", 0, "s_barrier_signal -1") + "s_barrier_wait -1", {"gfx1201"}),
            "error deadlock s_barrier_wait");
}

TEST(Progress, ALoopThatKeepsChangingExhaustsTheBudget) {
  EXPECT_THAT(Findings("v_mov_b32 v4, 0\n1: v_add_u32 v4, 1, v4\ns_branch 1b",
                       {.options = {.workgroup_steps = 2'000'000}}),
              HasSubstr("gap: a workgroup ran past the limit"));
}

TEST(WorstCaseTiming, ALoadLandsOnlyAtItsWait) {
  const std::string body = kWrite + R"(v_mov_b32 v4, 7
                                       ds_read_b32 v4, v1
                                       global_store_dword v1, v4, s[4:5]
                                       DRAIN
                                       global_store_dword v1, v4, s[4:5] offset:1024)";
  EXPECT_EQ(Replay(body).output[9], 9);
  const Replayed late = Replay(body, {.options = {.worst_case_timing = true}});
  EXPECT_EQ(late.output[9], 7);
  EXPECT_EQ(late.output[256 + 9], 9);
}

TEST(Threads, ChangeNothing) {
  const std::string own = "v_lshl_add_u32 v5, s6, 9, v1\nv_add_u32 v6, s6, v0\n";
  const std::string bodies[] = {
      own + kWrite + kReadOther + "global_store_dword v5, v6, s[4:5]",
      own +
          "global_load_dword v4, v5, s[4:5]\nDRAIN\nv_add_u32 v4, v4, v6\nglobal_store_dword v5, v4, s[4:5] "
          "offset:512",
      own + "global_atomic_add v4, v3, v6, s[4:5] glc\nDRAIN\nglobal_store_dword v5, v4, s[4:5] offset:4",
  };
  for (const std::string& body : bodies) {
    const std::string slowly = "s_movk_i32 s8, 3000\n1: s_sub_u32 s8, s8, 1\ns_cbranch_scc0 1b\n" + body;
    const Replayed one = Replay(slowly, {.workgroups = 100});
    const Replayed four = Replay(slowly, {.workgroups = 100, .options = {.threads = 4}});
    EXPECT_EQ(one.findings, four.findings);
    EXPECT_EQ(one.output, four.output);
    EXPECT_EQ(one.result.instructions, four.result.instructions);
  }
}

}  // namespace
}  // namespace wavegate::races
