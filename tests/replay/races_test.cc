// The race detectors, on kernels of a few lines.
#include <gmock/gmock.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analyzers/object/input.h"
#include "analyzers/object/program_builder.h"
#include "analyzers/races/checked_run.h"

namespace wavegate::races {
namespace {

using absl::StrCat;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Launch {
  std::string target = "gfx90a";
  uint32_t waves = 2;
  uint32_t workgroups = 1;
  RunOptions options;
  std::string descriptor;
};

struct Replayed {
  RunResult result;
  // "error lds-race ds_write_b32 > ds_read_b32", then any wait that is required.
  std::vector<std::string> findings;
  std::vector<uint32_t> output;
};

// At the start of `body`: s[4:5] is a zeroed buffer of 64 KiB, s6 the workgroup, s7 the wave, v0 the
// work-item, v1 four times that, v2 four times the same lane of the neighbouring wave, and v3 zero. "DRAIN"
// waits for everything, and "BARRIER" is a whole barrier.
Replayed Replay(const std::string& body, const Launch& launch = {}) {
  const bool is_gfx12 = launch.target.starts_with("gfx12");
  const bool is_gfx9 = launch.target.starts_with("gfx9");
  const char* drain = is_gfx9 ? "s_waitcnt 0" : "s_waitcnt 0\ns_waitcnt_vscnt null, 0";
  const std::string code =
      StrCat("s_load_dwordx2 s[4:5], s[0:1], 0\ns_mov_b32 s6, ", is_gfx12 ? "ttmp9" : "s2", R"(
    v_readfirstlane_b32 s7, v0
    s_lshr_b32 s7, s7, 6
    v_lshlrev_b32 v1, 2, v0
    v_xor_b32 v2, 256, v1
    DRAIN
    )",
             body, "\ns_endpgm\n");
  const std::string source =
      StrCat(".amdgcn_target \"amdgcn-amd-amdhsa--", launch.target,
             "\"\n.text\n.globl k\n.p2align 8\n.type k,@function\nk:\n",
             absl::StrReplaceAll(
                 code, {{"DRAIN", is_gfx12 ? "s_wait_idle" : drain},
                        {"BARRIER", is_gfx12 ? "s_barrier_signal -1\ns_barrier_wait -1" : "s_barrier"}}),
             R"(.rodata
         .p2align 6
         .amdhsa_kernel k
         .amdhsa_group_segment_fixed_size 2048
         .amdhsa_user_sgpr_kernarg_segment_ptr 1
         .amdhsa_next_free_vgpr 16
         .amdhsa_next_free_sgpr 32
      )",
             is_gfx9 ? ".amdhsa_accum_offset 16\n" : ".amdhsa_wavefront_size32 0\n", launch.descriptor,
             "\n.end_amdhsa_kernel\n");
  const auto object = object::LoadCodeObject({"k.s", source});
  if (!object.ok()) throw std::runtime_error(object.status().ToString());
  object::ProgramBuilder builder;
  const isa::Program program = builder.Build(*object, object->kernels[0]);
  emulator::Memory memory;
  const emulator::Buffer& buffer = memory.Allocate("out", 1 << 16);
  Replayed replayed{RunChecked({.program = &program,
                                .descriptor = object->kernels[0].descriptor,
                                .grid = {launch.workgroups, 1, 1},
                                .block = {64 * launch.waves, 1, 1},
                                .arguments = {reinterpret_cast<const uint8_t*>(&buffer.address), 8}},
                               memory, launch.options)};
  replayed.output.resize(buffer.bytes.size() / 4);
  std::memcpy(replayed.output.data(), buffer.bytes.data(), buffer.bytes.size());
  for (const finding::Finding& found : replayed.result.found.findings) {
    replayed.findings.push_back(StrCat(
        std::array{"info ", "warning ", "error "}[static_cast<int>(found.severity)],
        std::string(KindName(found.kind)), " ",
        found.producer ? program[*found.producer].mnemonic + " > " : "", program[found.consumer].mnemonic,
        found.required_wait.Any() ? ": " + isa::WaitText(program.target, found.required_wait) : ""));
  }
  for (const finding::Gap& gap : replayed.result.found.gaps)
    replayed.findings.push_back("gap: " + gap.reason);
  return replayed;
}

std::string Findings(const std::string& body, const Launch& launch = {}) {
  return absl::StrJoin(Replay(body, launch).findings, "; ");
}

std::string Repeated(const std::string& line, int times) {
  return StrCat(".rept ", times, "\n", line, "\n.endr\n");
}

// Runs `body` only where that scalar register has that value.
std::string When(const char* reg, int value, const std::string& body) {
  static int labels = 0;
  const std::string label = StrCat(".Lskip", ++labels);
  return StrCat("s_cmp_lg_u32 ", reg, ", ", value, "\ns_cbranch_scc1 ", label, "\n", body, "\n", label,
                ":\n");
}

const std::string kLoad = "global_load_dword v4, v1, s[4:5]\n";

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
            "warning lds-race ds_read_b32 > global_load_lds_dword: s_waitcnt lgkmcnt(0)");
}

TEST(Lds, EqualValuesAreOnlyAWarning) {
  const std::string same_place = "v_and_b32 v5, 255, v1\n";
  EXPECT_EQ(Findings(same_place + "ds_write_b32 v5, v5\nds_read_b32 v4, v5"),
            "warning lds-race ds_write_b32 > ds_write_b32");
  EXPECT_EQ(Findings(same_place + "ds_write_b32 v5, v0"), "error lds-race ds_write_b32 > ds_write_b32");
  EXPECT_EQ(Findings("ds_write_b32 v3, v3", {.waves = 1}), "");
  EXPECT_EQ(Findings("ds_write_b32 v3, v0", {.waves = 1}), "warning lds-race ds_write_b32 > ds_write_b32");
}

TEST(Lds, AtomicsRaceOnlyWithPlainAccesses) {
  EXPECT_EQ(Findings("ds_add_u32 v3, v0"), "");
  EXPECT_EQ(Findings("ds_add_u32 v3, v0\nds_read_b32 v4, v3"), "error lds-race ds_add_u32 > ds_read_b32");
}

TEST(Lds, UnwrittenBytesArePoisonUnlessZeroed) {
  const std::string body = "ds_read_b32 v4, v1\nDRAIN\nglobal_store_dword v1, v4, s[4:5]";
  const Replayed poisoned = Replay(body);
  ASSERT_EQ(poisoned.result.unwritten_lds_reads.size(), 1);
  EXPECT_EQ(poisoned.output[70], ~0U);
  EXPECT_EQ(
      Replay(body, {.options = {.zero_unwritten_lds_for = {poisoned.result.unwritten_lds_reads[0].consumer}}})
          .output[70],
      0);
  EXPECT_THAT(Replay(kWrite + body).result.unwritten_lds_reads, IsEmpty());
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
std::string Poll(int offset) {
  return StrCat("1: global_load_dword v6, v3, s[4:5] offset:", offset,
                " sc1\nDRAIN\nv_cmp_eq_u32 vcc, 0, v6\ns_cbranch_vccnz 1b\n");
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

TEST(Progress, WhatCanNeverEndIsADeadlock) {
  EXPECT_EQ(Findings(Poll(0), {"gfx942", 2, 3}), "error deadlock global_load_dword");
  EXPECT_EQ(Findings("1: s_xor_b32 s8, s8, 1\ns_branch 1b"), "error deadlock s_branch");
  EXPECT_THAT(Findings("1: BARRIER\ns_branch 1b"), HasSubstr("error deadlock"));
  EXPECT_EQ(Findings(When("s7", 0, "s_barrier_signal -1") + "s_barrier_wait -1", {"gfx1201"}),
            "error deadlock s_barrier_wait");
}

TEST(Progress, ALoopThatKeepsChangingExhaustsTheBudget) {
  EXPECT_THAT(Findings("1: v_add_u32 v4, 1, v4\ns_branch 1b", {.options = {.workgroup_steps = 2'000'000}}),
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
