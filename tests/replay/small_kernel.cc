#include "small_kernel.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analyzers/input/object/input.h"
#include "analyzers/input/object/program_builder.h"

namespace wavegate::races {

using absl::StrCat;

Replayed Replay(const std::string& body, const Launch& launch) {
  const bool is_gfx12 = launch.target.starts_with("gfx12");
  const bool is_gfx9 = launch.target.starts_with("gfx9");
  const char* drain = is_gfx9 ? "s_waitcnt 0" : "s_waitcnt 0\ns_waitcnt_vscnt null, 0";
  const std::string code =
      StrCat("s_load_dwordx2 s[4:5], s[0:1], 0\ns_mov_b32 s6, ", is_gfx12 ? "ttmp9" : "s2", R"(
    v_readfirstlane_b32 s7, v0
    s_lshr_b32 s7, s7, 6
    v_lshlrev_b32 v1, 2, v0
    v_xor_b32 v2, 256, v1
    v_mov_b32 v3, 0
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
        std::string(InfoOf(found.kind).name), " ",
        found.producer ? program[*found.producer].mnemonic + " > " : "", program[found.consumer].mnemonic,
        found.required_wait.Any() ? ": " + isa::WaitText(program.target, found.required_wait) : ""));
  }
  for (const finding::Gap& gap : replayed.result.found.gaps)
    replayed.findings.push_back("gap: " + gap.reason);
  return replayed;
}

std::string Findings(const std::string& body, const Launch& launch) {
  return absl::StrJoin(Replay(body, launch).findings, "; ");
}

std::string Repeated(const std::string& line, int times) {
  return StrCat(".rept ", times, "\n", line, "\n.endr\n");
}

std::string When(const char* reg, int value, const std::string& body) {
  static int labels = 0;
  const std::string label = StrCat(".Lskip", ++labels);
  return StrCat("s_cmp_lg_u32 ", reg, ", ", value, "\ns_cbranch_scc1 ", label, "\n", body, "\n", label,
                ":\n");
}

std::string Poll(int offset) {
  return StrCat("1: global_load_dword v6, v3, s[4:5] offset:", offset,
                " sc1\nDRAIN\nv_cmp_eq_u32 vcc, 0, v6\ns_cbranch_vccnz 1b\n");
}

}  // namespace wavegate::races
