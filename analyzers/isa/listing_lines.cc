#include "analyzers/isa/listing_lines.h"

#include "analyzers/isa/mnemonic.h"

namespace wavegate::isa {

bool IsForeign(const Target& target, std::string_view text) {
  return target.processor->HasForeignInstructions() &&
         Mnemonic{text}.Starts({"v_mmac_", "ds_read_m", "matrix_load_"});
}

LineKind KindOfLine(std::string_view text) {
  const Mnemonic line{text};
  if (text == "s_nop 0" || text == "s_code_end") return LineKind::kPadding;
  if (line.Starts({"s_cbranch_", "s_call_"})) return LineKind::kBranch;
  if (line.Starts({"s_branch"})) return LineKind::kJump;
  if (line.Starts({"s_endpgm"})) return LineKind::kEnd;
  return line.Starts({"s_setpc_", "s_set_pc_", "s_trap"}) ? LineKind::kOtherDeparture : LineKind::kOther;
}

bool UsesWideMask(std::string_view text) {
  return Mnemonic{text}.Contains({"exec_b64", "_b64 exec,", "_b64 vcc, exec"});
}

bool IsEndOfOtherTargets(const Target& target, std::string_view text, uint32_t first_word) {
  return text == "s_endpgm" &&
         first_word == (target.has().encodings < Encodings::kGfx11 ? 0xbfb00000 : 0xbf810000);
}

}  // namespace wavegate::isa
