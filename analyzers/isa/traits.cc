#include "analyzers/isa/traits.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace wavegate::isa {
namespace {

bool Starts(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool Contains(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

uint32_t If(bool condition, uint32_t bits) { return condition ? bits : 0; }

// s_setreg names a field as id, offset and width in bits 5:0, 10:6 and 15:11.
bool SetsSchedulingMode(const Target& target, const Instruction& instruction) {
  constexpr int kSchedulingMode = 26;
  constexpr int kIdAndOffset = 0x7ff;
  return target.generation() >= Generation::kGfx12 && instruction.mnemonic == "s_setreg_imm32_b32" &&
         instruction.operands.size() == 2 &&
         (instruction.operands[0].value & kIdAndOffset) == kSchedulingMode;
}

uint32_t ScalarTraits(const Target& target, const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const bool sets_mode = Starts(name, {"s_set_gpr_idx_", "s_set_vgpr_msb", "s_setvskip"}) ||
                         SetsSchedulingMode(target, instruction);
  return kSalu | If(name.starts_with("s_setreg"), kSetreg | kAccessesHwreg) |
         If(name.starts_with("s_getreg"), kAccessesHwreg) |
         If(name == "s_wait_alu" || name == "s_waitcnt_depctr", kWaitsForAlu) | If(sets_mode, kSetsMode);
}

bool WritesPart(const Instruction& instruction) {
  if (instruction.encoding == Encoding::kSdwa) return instruction.Get("dst_sel", 6) != 6;
  const std::string_view name = instruction.mnemonic;
  const bool converts = name.starts_with("v_cvt_");
  if (converts && Contains(name, "_pk_fp4_")) return true;
  if (Starts(name, {"v_pk_", "v_dot", "v_fma_mix", "v_mad_mix"})) return false;
  // The bits of op_sel past the sources' select a part of the destination.
  const int64_t op_sel = instruction.Get("op_sel");
  const bool to_byte = converts && (Contains(name, "8_f") || Contains(name, "8_bf"));
  const int sources = static_cast<int>(instruction.operands.size()) - instruction.destinations;
  return op_sel >> (to_byte ? 2 : sources) != 0;
}

uint32_t VectorAluTraits(const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const bool is_double = name.ends_with("_f64") || Contains(name, "_f64_");
  const bool is_transcendental = Starts(
      name, {"v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_", "v_tanh_", "v_s_"});
  return kValu | If(is_double, kDoublePrecision) | If(is_transcendental, kTranscendental) |
         If(name.starts_with("v_dot"), kDotProduct) | If(instruction.encoding == Encoding::kDpp, kUsesDpp) |
         If(name.starts_with("v_permlane"), kPermutesLanes) |
         If(Starts(name, {"v_readlane", "v_readfirstlane"}), kReadsOneLane | kIgnoresExec) |
         If(name.starts_with("v_writelane"), kIgnoresExec) | If(name.starts_with("v_div_fmas"), kDivFmas) |
         If(Starts(name, {"v_fma_", "v_fmac_"}), kFma) | If(WritesPart(instruction), kWritesPart) |
         If(name.starts_with("v_accvgpr_read"), kAccRead) |
         If(name.starts_with("v_accvgpr_write"), kAccWrite) | If(name == "v_nop", kValuNop);
}

uint32_t MatrixTraits(const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const bool is_double = Contains(name, "_f64_");
  const bool is_single = name.ends_with("f32") && !name.ends_with("xf32");
  return kValu | kMatrixUnit | If(is_double, kDoublePrecision) | If(!is_double && !is_single, kXdl) |
         If(Starts(name, {"v_smfmac_", "v_swmmac_"}), kSparse);
}

// As in LLVM's scheduling models.
uint8_t Passes(Generation generation, const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const bool mixes_formats = name.ends_with("f8f6f4");
  if (generation > Generation::kGfx950) {
    const bool has_fp8 =
        mixes_formats && std::min(instruction.Get("matrix_a_fmt"), instruction.Get("matrix_b_fmt")) <= 1;
    return has_fp8 || Contains(name, "_iu") ? 16 : 8;
  }
  const bool is_tiny = Contains(name, "_4x4x");
  if (Is(instruction, kDoublePrecision)) {
    if (is_tiny) return 4;
    return generation == Generation::kGfx950 ? 16 : 8;
  }
  if (is_tiny) return 2;
  const bool has_fp8 = mixes_formats && std::min(instruction.Get("cbsz"), instruction.Get("blgp")) <= 1;
  const bool is_slow =
      generation < Generation::kGfx942 || !Is(instruction, kXdl) || has_fp8 || Contains(name, "b_");
  return (Contains(name, "_16x16x") ? 4 : 8) * (is_slow ? 2 : 1);
}

uint32_t TraitsOf(const Target& target, const Instruction& instruction) {
  switch (instruction.family) {
    case Family::kScalarAlu:
      return ScalarTraits(target, instruction);
    case Family::kVectorAlu:
      return VectorAluTraits(instruction);
    case Family::kMatrix:
      return MatrixTraits(instruction);
    case Family::kScalarMemory:
      return kSmem;
    case Family::kLds:
      return kVectorMemory;
    case Family::kBuffer:
      return kVmem | kVectorMemory |
             If(!instruction.operands.empty() && instruction.operands.back().IsRegister(),
                kHasRegisterOffset);
    case Family::kGlobal:
    case Family::kScratch:
    case Family::kFlat:
      return kVmem | kVectorMemory;
    default:
      return 0;
  }
}

uint32_t ResultRole(Register reg) {
  if (IsVector(reg)) return reg >= kVgpr0 ? kVgprResult : kAgprResult;
  if (reg == kM0) return kM0Result;
  if (reg == kScc) return 0;
  return reg >= kExec ? kExecResult : kSgprResult;
}

uint32_t ScalarSourceRoles(const Instruction& instruction, const RegisterAccess& access) {
  const Register reg = access.reg.first;
  if (access.operand == RegisterAccess::kImplicit) {
    return If(reg == kM0, kImplicitM0) | If(reg == kExec, kImplicitExec) | If(reg == kVcc, kLaneMask);
  }
  if (!Is(instruction, kValu) || access.operand + 1 != std::ssize(instruction.operands)) return kScalarValue;
  const std::string_view name = instruction.mnemonic;
  const bool is_mask = (name.starts_with("v_cndmask") && access.operand == 3) ||
                       Starts(name, {"v_addc_", "v_subb"}) || Contains(name, "_co_ci_");
  return is_mask ? kLaneMask : kScalarValue | If(Is(instruction, kIgnoresExec), kLaneSelect);
}

uint32_t VectorSourceRoles(const Instruction& instruction, const RegisterAccess& access) {
  uint32_t roles = access.reg.first >= kVgpr0 ? kVgprSource : kAgprSource;
  if (Is(instruction, kMatrixUnit | kDotProduct)) {
    const bool accumulates = access.operand == 0 || (access.operand == 3 && !Is(instruction, kSparse));
    roles |= accumulates ? kAccumulator : kFactor;
  }
  return roles | If(Is(instruction, kVmem) && access.reg.count > 2, kWideData);
}

}  // namespace

void AssignTraits(const Target& target, Instruction& instruction) {
  instruction.traits = TraitsOf(target, instruction);
  if (Is(instruction, kMatrixUnit)) instruction.timing.passes = Passes(target.generation(), instruction);
  if (instruction.mnemonic == "s_nop" && !instruction.operands.empty()) {
    instruction.timing.wait_states = (instruction.operands[0].value & 15) + 1;
  }
  for (RegisterAccess& access : instruction.accesses) {
    const bool is_vector = IsVector(access.reg.first);
    if (access.mode == RegisterAccess::kRead) {
      access.roles =
          is_vector ? VectorSourceRoles(instruction, access) : ScalarSourceRoles(instruction, access);
    } else {
      access.roles = ResultRole(access.reg.first);
      instruction.traits |= If(!is_vector, kWritesScalar);
    }
  }
}

}  // namespace wavegate::isa
