// The modifiers that follow an instruction's operands, such as "offset:16" and "glc".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wavegate::isa {

// modifiers.cc has their names, in this order.
// clang-format off
enum class Modifier : uint8_t {
  // Addresses.
  kOffset, kOffset0, kOffset1, kOffen, kIdxen, kScaleOffset, kLds, kGds, kTfe, kFormat,
  // Cache policy.
  kGlc, kSlc, kDlc, kScc, kSc0, kSc1, kNt, kNv, kTh, kScope,
  // Vector ALU.
  kClamp, kMul, kDiv, kOpSel, kOpSelHi, kNegLo, kNegHi, kByteSel, kScaleSel, kBitop3,
  kDstSel, kDstUnused, kSrc0Sel, kSrc1Sel,
  // DPP: the controls, then their options.
  kQuadPerm, kDpp8, kRowShl, kRowShr, kRowRor, kWaveShl, kWaveShr, kWaveRol, kWaveRor, kRowMirror,
  kRowHalfMirror, kRowShare, kRowNewbcast, kRowXmask, kRowBcast,
  kRowMask, kBankMask, kBoundCtrl, kFi,
  // Matrix instructions.
  kCbsz, kAbid, kBlgp, kNeg, kIndexKey, kMatrixAFmt, kMatrixBFmt, kMatrixAScale, kMatrixBScale,
  kMatrixAScaleFmt, kMatrixBScaleFmt, kMatrixAReuse, kMatrixBReuse,
  // The fields of s_waitcnt, s_wait_alu and s_delay_alu.
  kVmcnt, kLgkmcnt, kExpcnt,
  kDepctrVaVdst, kDepctrVaSdst, kDepctrVaSsrc, kDepctrHoldCnt, kDepctrVmVsrc, kDepctrVaVcc, kDepctrSaSdst,
  kInstid0, kInstskip, kInstid1,
  // Hygon DCU.
  kMoffset, kBps, kLit, kLts, kR, kT,
  kCount,
};
// clang-format on

// A flag has the value 1. A list such as op_sel:[0,1] is packed with its first element lowest. A symbolic
// value is its encoding: WORD_1 is 5, SCOPE_DEV is 2.
struct ModifierValue {
  Modifier modifier;
  int64_t value;
};

std::string_view NameOf(Modifier modifier);

// Reads one, such as "glc", "offset:16" or "vmcnt(0)". Empty if its name or its value is not known.
std::optional<ModifierValue> ReadModifier(std::string_view text);

}  // namespace wavegate::isa
