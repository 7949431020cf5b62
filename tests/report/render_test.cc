#include "common/report/render.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "common/report/causes.h"
#include "common/report/wording.h"
#include "sample.h"

namespace wavegate::report {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kRace = R"(
  name: 'gemm' arch: 'gfx950' code_sha256: 'c0de' instructions: 90 analyses: [STATIC, REPLAY]
  findings {
    kind: 'read-before-wait' severity: ERROR fingerprint: 'e1' message: 'v8 is read too early'
    producer { address: '0x1a40' line: 10 text: 'ds_read_b64 v[8:9], v1' } consumer { address: '0x1b10' line: 52 }
    required_wait: 's_waitcnt lgkmcnt(0)' found_by: [STATIC, REPLAY] shapes { m: 256 n: 256 k: 64 }
    condition: 'K = 0' reaches: ADDRESS distance: 41 lineage { operation: 'ds_read_b64' user: 'vector' }
    excerpt { role: PRODUCER location { address: '0x1a40' line: 10 text: 'ds_read_b64 v[8:9], v1' } }
    excerpt { location { address: '0x1a48' line: 11 text: 's_sub_u32 s8, s8, 1' } }
    excerpt { role: CONSUMER elided_before: 40
              location { address: '0x1b10' line: 52 text: 'v_cvt_pk_bf16_f32 v10, v8, v9' } }
    occurrence { space: 'VGPR' index: 8 dispatch: 1 workgroup: [0, 0, 0] }
  }
  replays { shape { m: 256 n: 256 k: 32 batch: 2 } outcome: VALIDATED validation { tolerance: 0.5 } }
  replays { shape { m: 256 n: 256 k: 64 } outcome: VALIDATED fingerprints: 'e1'
            validation { max_error: 0.25 tolerance: 0.5 } }
  replays { shape { m: 1 n: 1 k: 1 } outcome: SKIPPED reason: 'K % 32 == 0' })";

std::string Rendered(const v1::Report& report, const Style& style = {}) {
  std::ostringstream out;
  Render(report, style, out);
  return out.str();
}

TEST(Json, PrintedKernelByKernelIsProtobufsOwnText) {
  v1::Report report = ReportOn({kRace, R"(name: 'a\n "kernels": [')"});
  report.add_files()->set_error("no kernels");
  EXPECT_EQ(Rendered(report, {.format = Format::kJson}), ToJson(report));
}

TEST(Text, ShowsShapesEvidenceAndFix) {
  EXPECT_EQ(Rendered(ReportOn({kRace})), R"(== 1 cause; --cause ID shows all of one, and --verbose everything

   cause         severity  findings  kernels  what                                                                     where
   c-80e7b1c246  error     1         1        a VALU instruction reads a ds_read_b64 result before its wait (address)  gemm, at a.s:52

a.s:52: error: v8 is read too early [read-before-wait]
   producer  10  0x1a40  ds_read_b64 v[8:9], v1
             11  0x1a48  s_sub_u32 s8, s8, 1
                         ... 40 instructions ...
   + add                 s_waitcnt lgkmcnt(0)
   consumer  52  0x1b10  v_cvt_pk_bf16_f32 v10, v8, v9
   fix:          put s_waitcnt lgkmcnt(0) ahead of line 52 (0x1b10)
   effect:       the stale value reaches an address; the shortest path has 41 instructions between the two
   only if:      K = 0
   cause:        c-80e7b1c246, with 1 finding in 1 kernel for gfx950; here gemm of a.s
   found by:     static analysis and replay at 256x256x64
   first hit:    workgroup (0, 0, 0), wave 0, lane 0
   fingerprint:  e1

== a.s
   sha256:  f11e

-- gemm (gfx950): HAZARD
   checked:      90 instructions, by static analysis and replay
   code sha256:  c0de

   shape         races  required waits        validation
   256x256x32x2  0      none                  validated: largest error 0, tolerance 0.5
   256x256x64    1      s_waitcnt lgkmcnt(0)  validated: largest error 0.25, tolerance 0.5
   1x1x1                                      skipped: K % 32 == 0

HAZARD: 1 kernel, 1 error, 0 warnings
   replays:  2 ran, 2 validated, 0 mismatched, 1 skipped
   engine:   engine 1
   checked:  waits, global memory and the output. Not checked: LDS
)");
}

TEST(Text, LargeRunIsShortAndKeepsItsHazard) {
  std::vector<std::string> kernels(9000, "name: 'quiet' analyses: STATIC notes: 'static only'");
  kernels.insert(kernels.end(), 100, "name: 'unsure' gaps { reason: 'undecoded' }");
  kernels.emplace_back(kRace);
  const v1::Report report = ReportOn(kernels);
  const std::string text = Rendered(report);
  EXPECT_LT(std::ranges::count(text, '\n'), 300);
  EXPECT_THAT(text, HasSubstr("a.s:52: error"));
  EXPECT_THAT(text, HasSubstr("9101 kernels not shown: 9000 clean, 1 with hazards, 100 inconclusive"));
  EXPECT_THAT(text, HasSubstr("100 kernels (unsure), such as: undecoded"));
  EXPECT_THAT(text, HasSubstr("9000 times:    static only"));
  EXPECT_THAT(text, Not(HasSubstr("quiet")));
  EXPECT_THAT(Rendered(report, {.verbose = true}), HasSubstr("quiet"));
}

TEST(Text, AStoredReportWithoutCausesGetsThem) {
  v1::Report stored = ReportOn({kRace});
  stored.clear_causes();
  stored.mutable_files(0)->mutable_kernels(0)->mutable_findings(0)->clear_cause();
  EXPECT_EQ(Rendered(stored), Rendered(ReportOn({kRace})));
}

TEST(RaceLog, KeepsTheKnownRecordFormat) {
  EXPECT_EQ(Rendered(ReportOn({kRace}), {.format = Format::kRaceLog}),
            "RACE kernel=gemm symbol=gemm dispatch=1 type=VGPR access=read reg=8 wave=0 lane=0 wg=0,0,0 "
            "conflict=unknown\n"
            "Race on VGPR v8 [workgroup (0, 0, 0), wave 0, lane 0]\n"
            "  ==> 0x1a40 ds_read_b64 v[8:9], v1 ; <-- wave 0\n"
            "      0x1a48 s_sub_u32 s8, s8, 1\n"
            "      ... 40 instructions elided ...\n"
            "  ==> 0x1b10 v_cvt_pk_bf16_f32 v10, v8, v9 ; <-- wave 0 lane 0\n"
            "END_RACE\n");
}

TEST(Json, SpellsOutZeros) {
  EXPECT_THAT(Rendered(ReportOn({kRace}), {.format = Format::kJson}), HasSubstr("\"mismatched\": 0"));
}

TEST(Render, NoFormatLetsAControlCharacterThrough) {
  v1::Report report = ReportOn({kRace});
  const std::string hostile = "a\033[2J\r\a\u009b\x7f\nFORGED";
  v1::KernelReport& kernel = *report.mutable_files(0)->mutable_kernels(0);
  report.mutable_files(0)->set_name(hostile);
  kernel.set_name(hostile);
  kernel.add_gaps()->set_reason(hostile);
  kernel.mutable_replays(2)->set_reason(hostile);
  kernel.mutable_findings(0)->set_message(hostile);
  kernel.mutable_findings(0)->mutable_excerpt(1)->mutable_location()->set_text(hostile);
  ListCauses(report);
  for (const Format format :
       {Format::kText, Format::kJson, Format::kMarkdown, Format::kSarif, Format::kRaceLog}) {
    const std::string text = Rendered(report, {.format = format});
    EXPECT_THAT(text, HasSubstr("FORGED"));
    EXPECT_THAT(text, Not(HasSubstr("\nFORGED")));
    EXPECT_EQ(text.find_first_of("\033\r\a\x9b\x7f"), std::string::npos) << text;
  }
}

TEST(Printable, SpellsOutControlsAndKeepsOtherCharacters) {
  EXPECT_EQ(Printable("256×256\tμ…"), "256×256 μ…");
  EXPECT_EQ(Printable("a\033b\u202ec\u202c"), R"(a\x1bb\xe2\x80\xaec\xe2\x80\xac)");
}

}  // namespace
}  // namespace wavegate::report
