// Races and handoffs in global memory, on kernels of a few lines.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "small_kernel.h"

namespace wavegate::races {
namespace {

using absl::StrCat;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string kStore = "global_store_dword v1, v0, s[4:5]\n";
const std::string kLoadOther = "global_load_dword v4, v2, s[4:5]\n";

TEST(Global, WavesOfOneWorkgroupNeedABarrier) {
  EXPECT_EQ(Findings(kStore + kLoadOther), "error global-race global_store_dword > global_load_dword");
  EXPECT_EQ(Findings(kStore + "BARRIER\n" + kLoadOther), "");
}

TEST(Global, WavesOnTwoComputeUnitsAlsoNeedTheWaitAndAnInvalidate) {
  const Launch wgp{.target = "gfx1100", .descriptor = ".amdhsa_workgroup_processor_mode 1"};
  EXPECT_THAT(Findings(kStore + "BARRIER\nbuffer_gl0_inv\n" + kLoadOther, wgp), HasSubstr("s_waitcnt_vscnt"));
  EXPECT_THAT(Findings(kStore + "DRAIN\nBARRIER\n" + kLoadOther, wgp), HasSubstr("error stale-handoff"));
  EXPECT_EQ(Findings(kStore + "DRAIN\nBARRIER\nbuffer_gl0_inv\n" + kLoadOther, wgp), "");
  EXPECT_EQ(Findings(kStore + "BARRIER\n" + kLoadOther,
                     {.target = "gfx1100", .descriptor = ".amdhsa_workgroup_processor_mode 0"}),
            "");
}

TEST(Global, WorkgroupsMayShareOnlyReadsAndAtomics) {
  const Launch two{.workgroups = 2};
  EXPECT_EQ(Findings(kLoad, two), "");
  EXPECT_EQ(Findings("global_atomic_add v1, v0, s[4:5]", two), "");
  EXPECT_THAT(Findings(kStore, two), HasSubstr("warning global-race"));
  EXPECT_THAT(Findings("v_mov_b32 v0, s6\n" + kStore, two), HasSubstr("error global-race"));
  EXPECT_THAT(Findings(When("s6", 0, kLoad) + When("s6", 1, "global_atomic_add v1, v0, s[4:5]"), two),
              HasSubstr("error global-race"));
}

TEST(Global, ACompareAndSwapLoopMayStartFromAPlainLoad) {
  const Replayed replayed = Replay(R"(global_load_dword v5, v1, s[4:5]
                                      DRAIN
                                      v_add_u32 v4, 1, v5
                                      global_atomic_cmpswap v6, v1, v[4:5], s[4:5] glc)",
                                   {.workgroups = 3});
  EXPECT_THAT(replayed.findings, IsEmpty());
  EXPECT_EQ(replayed.output[100], 3);
}

TEST(Global, OnlyALoadThatFeedsASwapMayRaceWithOne) {
  const std::string swap = "v_mov_b32 v6, 1\nglobal_atomic_cmpswap v6, v1, v[6:7], s[4:5] glc\n";
  const Launch two{.workgroups = 2};
  for (const int reader : {0, 1}) {
    EXPECT_EQ(Findings(When("s6", reader, kLoad) + When("s6", 1 - reader, swap), two),
              "error global-race global_atomic_cmpswap > global_load_dword");
  }
  EXPECT_EQ(Findings(kLoad + "DRAIN\nv_readfirstlane_b32 s8, v4\n" + When("s8", 0, swap), two), "");
  EXPECT_EQ(Findings(kLoad + Repeated("s_nop 0", 500) + "DRAIN\nv_mov_b32 v7, v4\n" + swap, two), "");
}

TEST(Global, AStoreRacesWithAnAddWhicheverWorkgroupMakesIt) {
  for (const int workgroup : {0, 1}) {
    EXPECT_THAT(Findings(When("s6", workgroup, "global_store_dword v3, v3, s[4:5]") +
                             "global_atomic_add v3, v0, s[4:5]",
                         {.waves = 1, .workgroups = 2}),
                HasSubstr("error global-race"));
  }
}

TEST(Global, EqualValuesHideNoLaterOneWhicheverWaveStoresIt) {
  const std::string zero = "global_store_dword v3, v3, s[4:5]\n";
  for (const int wave : {0, 1}) {
    const std::string change = When("s7", wave, "v_mov_b32 v5, 1\nglobal_store_dword v3, v5, s[4:5]");
    EXPECT_THAT(Findings(zero + change), HasSubstr("error global-race"));
    EXPECT_THAT(Findings(StrCat(zero, zero, change)), HasSubstr("error global-race"));
    EXPECT_EQ(Findings(StrCat(zero, "BARRIER\n", change)),
              "warning global-race global_store_dword > global_store_dword");
  }
}

TEST(Global, AnEqualValueHidesNoEarlierOne) {
  const std::string one = "v_mov_b32 v5, 1\nglobal_store_dword v3, v5, s[4:5]\n";
  for (const int wave : {0, 1}) {
    const std::string clear = When("s7", wave, "global_store_dword v3, v3, s[4:5]");
    EXPECT_THAT(Findings(StrCat(clear, one, one)), HasSubstr("error global-race"));
    EXPECT_THAT(Findings(StrCat(clear, "BARRIER\n", one)), Not(HasSubstr("error")));
  }
}

TEST(Global, CoherentAccessesDoNotRaceWithEachOther) {
  const Launch two{"gfx942", 2, 2};
  const std::string coherent =
      "global_load_dword v4, v2, s[4:5] sc1\nglobal_atomic_add v1, v0, s[4:5]\n"
      "global_store_dword v3, v0, s[4:5] sc1\n";
  EXPECT_EQ(Findings(coherent, two), "");
  EXPECT_THAT(Findings(coherent + When("s6", 0, "global_load_dword v5, v2, s[4:5]"), two),
              HasSubstr("error global-race"));
  EXPECT_EQ(Findings("global_store_dword v3, v0, s[4:5]", {"gfx942", 1}),
            "warning global-race global_store_dword > global_store_dword");
}

TEST(Global, ScalarAndVectorMemoryMeetOnlyInL2) {
  const Launch one{.waves = 1};
  const std::string scalar_load = "s_load_dword s8, s[4:5], 0";
  EXPECT_EQ(Findings(kStore + scalar_load + " glc", one),
            "error global-race global_store_dword > s_load_dword: s_waitcnt vmcnt(0)");
  EXPECT_EQ(Findings(kStore + "DRAIN\n" + scalar_load, one),
            "error stale-handoff global_store_dword > s_load_dword");
  EXPECT_EQ(Findings(kStore + "DRAIN\n" + scalar_load + " glc", one), "");
  EXPECT_EQ(Findings(kStore + "DRAIN\ns_dcache_inv\nDRAIN\n" + scalar_load, one), "");
  const std::string vector_load = "DRAIN\nglobal_load_dword v4, v3, s[4:5] glc";
  EXPECT_EQ(Findings("s_store_dword s7, s[4:5], 0\n" + vector_load, one),
            "error stale-handoff s_store_dword > global_load_dword");
  EXPECT_EQ(Findings("s_store_dword s7, s[4:5], 0 glc\n" + vector_load, one), "");
}

TEST(Global, APlainLoadStillRacesWithAnAddAmongSwaps) {
  const std::string swap = "global_atomic_cmpswap v6, v1, v[4:5], s[4:5] glc";
  EXPECT_THAT(
      Findings(When("s6", 0, "global_atomic_add v1, v0, s[4:5]") + When("s6", 1, swap) + When("s6", 2, kLoad),
               {.workgroups = 3}),
      HasSubstr("error global-race global_atomic_add > global_load_dword"));
}

std::string SetFlag(int offset) {
  return StrCat("v_mov_b32 v6, 1\nglobal_store_dword v3, v6, s[4:5] offset:", offset, " sc1\n");
}

TEST(Handoff, OrderPassesThroughAThirdWorkgroup) {
  const auto relay = [](const std::string& middle) {
    return When("s6", 2, kStore + "buffer_wbl2 sc1\nDRAIN\n" + SetFlag(2048)) + When("s6", 1, middle) +
           When("s6", 0, Poll(2052) + "buffer_inv sc1\n" + kLoad);
  };
  const Launch three{"gfx950", 1, 3};
  EXPECT_EQ(Findings(relay(Poll(2048) + SetFlag(2052)), three), "");
  EXPECT_THAT(Findings(relay(SetFlag(2052) + Poll(2048)), three), HasSubstr("error global-race"));
}

TEST(Handoff, ALookAtTheFlagOrdersOnlyWhatDependsOnIt) {
  const std::string look = "global_load_dword v6, v3, s[4:5] offset:2048 sc1\nDRAIN\n";
  const std::string read = "global_load_dword v4, v1, s[4:5] sc1\n";
  const std::string race = "error global-race global_store_dword > global_load_dword";
  for (const int producer : {0, 1}) {
    const auto consume = [&](const std::string& body) {
      return Findings(When("s6", producer, kStore + "buffer_wbl2 sc1\nDRAIN\n" + SetFlag(2048)) +
                          When("s6", 1 - producer, body),
                      {"gfx950", 1, 2});
    };
    EXPECT_EQ(consume(look + read), race);
    EXPECT_EQ(consume(StrCat(look, "v_readfirstlane_b32 s8, v6\n", When("s8", 0, "s_nop 0"), read)), race);
    EXPECT_EQ(consume(StrCat(look, "v_readfirstlane_b32 s8, v6\n", When("s8", 1, read))), "");
    EXPECT_EQ(consume(StrCat(look, "v_cmpx_eq_u32 vcc, 1, v6\n", read)), "");
    // With the flag clear, this reads other bytes.
    EXPECT_EQ(consume(StrCat(look, "v_xor_b32 v6, 1, v6\nv_lshl_add_u32 v1, v6, 12, v1\n", read)), "");
  }
}

TEST(Handoff, AnotherScheduleIsNamedAndOnlyFlagsCostOne) {
  const Replayed overturned = Replay(When("s6", 0, kStore + "buffer_wbl2 sc1\nDRAIN\n" + SetFlag(2048)) +
                                         When("s6", 1,
                                              "global_load_dword v6, v3, s[4:5] offset:2048 "
                                              "sc1\nDRAIN\nbuffer_inv sc1\nv_readfirstlane_b32 s8, v6\n" +
                                                  When("s8", 0, "s_nop 0") + kLoad),
                                     {"gfx950", 1, 2});
  ASSERT_EQ(overturned.findings.size(), 1);
  EXPECT_THAT(overturned.result.found.findings[0].explanation, HasSubstr("Schedule: reverse order."));
  EXPECT_EQ(Replay(kStore + "BARRIER\n" + kLoadOther).result.schedules, 1);
  EXPECT_EQ(Replay("global_atomic_add v1, v0, s[4:5]", {.workgroups = 3}).result.schedules, 1);
}

TEST(Handoff, OneWavesReleaseIsOneWarningForPlainStoresOnGfx9) {
  const auto hand_over = [](const std::string& write, const std::string& wait, const Policy& policy = {}) {
    const std::string release = When("s7", 0, "buffer_wbl2 sc1\n" + wait + SetFlag(2048));
    const std::string read = "buffer_inv sc1\n" + kLoad + "global_load_dword v5, v1, s[4:5] offset:512";
    return Findings(When("s6", 0, write + "BARRIER\n" + release) + When("s6", 1, Poll(2048) + read),
                    {"gfx942", 2, 2, {.policy = policy}});
  };
  const std::string stores = kStore + "global_store_dword v1, v0, s[4:5] offset:512\n";
  EXPECT_EQ(hand_over(stores + "DRAIN\n", "DRAIN\n"), "");
  EXPECT_EQ(hand_over(stores, "DRAIN\n"), "warning global-race global_store_dword > global_load_dword");
  EXPECT_THAT(hand_over(stores, ""), HasSubstr("error global-race"));
  EXPECT_THAT(hand_over(stores, "DRAIN\n", kTensilePolicy), HasSubstr("error global-race"));
  EXPECT_THAT(hand_over("global_atomic_add v1, v1, s[4:5]\n", "DRAIN\n"), HasSubstr("error global-race"));
}

TEST(Handoff, AMissingAcquireIsAWarningOnlyForTensileOnGfx942) {
  const std::string body =
      When("s6", 0, kStore + "buffer_wbl2 sc1\nDRAIN\n" + SetFlag(2048)) + When("s6", 1, Poll(2048) + kLoad);
  const std::string stale = " stale-handoff global_store_dword > global_load_dword";
  EXPECT_EQ(Findings(body, {"gfx942", 1, 2}), "error" + stale);
  EXPECT_EQ(Findings(body, {"gfx942", 1, 2, {.policy = kTensilePolicy}}), "warning" + stale);
  EXPECT_EQ(Findings(body, {"gfx950", 1, 2, {.policy = kTensilePolicy}}), "error" + stale);
}

TEST(Handoff, AFlagInScalarMemoryIsOneWarning) {
  const std::string produce =
      "global_store_dword v1, v0, s[4:5] sc1\nDRAIN\nBARRIER\ns_mov_b32 s8, 1\n"
      "s_store_dword s8, s[4:5], 0x800 glc";
  const std::string consume =
      "1: s_load_dword s8, s[4:5], 0x800 glc\nDRAIN\ns_cmp_eq_u32 s8, 1\ns_cbranch_scc0 1b\n"
      "BARRIER\ns_store_dword s6, s[4:5], 0x800 glc\nglobal_load_dword v4, v1, s[4:5] sc1";
  EXPECT_EQ(Findings(When("s6", 1, When("s7", 1, "s_endpgm") + produce) + When("s6", 0, consume),
                     {"gfx942", 2, 2, {.policy = kTensilePolicy}}),
            "warning stale-handoff s_store_dword > s_load_dword");
}

TEST(Handoff, ALoopThatOnlyRereadsDataIsNoPoll) {
  const std::string reread =
      "s_mov_b32 s8, 3\n2: " + kLoad + "DRAIN\ns_sub_u32 s8, s8, 1\ns_cbranch_scc0 2b\n";
  const std::string produce = When("s6", 1, kStore + "buffer_wbl2 sc1\nDRAIN\n" + SetFlag(2048));
  const Launch two{"gfx950", 1, 2};
  EXPECT_EQ(Findings(produce + When("s6", 0, Poll(2048) + "buffer_inv sc1\n" + reread), two), "");
  EXPECT_THAT(Findings(produce + When("s6", 0, reread), two), HasSubstr("error global-race"));
}

TEST(Handoff, TheLastToCountInMayReadWhatTheOthersWrote) {
  const auto count_in = [](const char* release) {
    return StrCat(
        "v_lshl_add_u32 v5, s6, 8, v1\nglobal_store_dword v5, v0, s[4:5] sc1\n", release, R"(
      s_mov_b32 s8, 3
      s_atomic_inc s8, s[4:5], 0x2000 glc
      s_waitcnt lgkmcnt(0)
      )",
        When("s8", 3,
             "global_load_dword v4, v1, s[4:5] sc1\nglobal_load_dword v5, v1, s[4:5] offset:512 sc1"));
  };
  const Launch four{"gfx942", 1, 4};
  EXPECT_EQ(Findings(count_in("DRAIN"), four), "warning stale-handoff s_atomic_inc > s_atomic_inc");
  EXPECT_THAT(Findings(count_in(""), four),
              HasSubstr("error global-race global_store_dword > global_load_dword: s_waitcnt vmcnt(0)"));
}

TEST(Handoff, ManyWorkgroupsCanWaitForEachOther) {
  const Replayed replayed = Replay(R"(s_mov_b64 exec, 1
                                      v_mov_b32 v6, 1
                                      global_atomic_add v3, v6, s[4:5]
                                   1: global_load_dword v6, v3, s[4:5] glc
                                      DRAIN
                                      v_cmp_ne_u32 vcc, 300, v6
                                      s_cbranch_vccnz 1b)",
                                   {.waves = 1, .workgroups = 300});
  EXPECT_THAT(replayed.findings, IsEmpty());
  EXPECT_TRUE(replayed.result.completed);
}

}  // namespace
}  // namespace wavegate::races
