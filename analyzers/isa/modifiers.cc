#include "analyzers/isa/modifiers.h"

#include <algorithm>
#include <array>

#include "analyzers/isa/words.h"

namespace wavegate::isa {
namespace {

using enum Modifier;

// The 16-bit pattern of ds_swizzle_b32.
std::optional<int64_t> Swizzle(const Words& fields) {
  if (fields.size() < 2) return std::nullopt;
  const auto number = [&](size_t i) { return i < fields.size() ? Integer(fields[i]).value_or(0) & 63 : 0; };
  const auto masks = [](int64_t keep, int64_t set, int64_t flip) { return keep | set << 5 | flip << 10; };
  const std::string_view mode = fields[0];
  if (mode == "QUAD_PERM") return 0x8000 | number(1) | number(2) << 2 | number(3) << 4 | number(4) << 6;
  if (mode == "SWAP") return masks(31, 0, number(1));
  if (mode == "REVERSE") return masks(31, 0, (number(1) - 1) & 31);
  if (mode == "BROADCAST") return masks((32 - number(1)) & 31, number(2), 0);
  if (mode == "FFT") return 0xe000 | number(1);
  if (mode == "ROTATE") return 0xc000 | number(1) << 10 | number(2) << 5;
  if (mode != "BITMASK_PERM" || fields[1].size() != 7) return std::nullopt;
  int64_t pattern = 0;
  for (const char c : fields[1].substr(1, 5)) {
    pattern = pattern << 1 | masks(c == 'p' || c == 'i' ? 1 : 0, c == '1' ? 1 : 0, c == 'i' ? 1 : 0);
  }
  return pattern;
}

std::optional<int64_t> Offset(std::string_view text) {
  return Consume(text, "swizzle(", ")") ? Swizzle(Split(text)) : Integer(text);
}

template <int kBitsEach>
std::optional<int64_t> List(std::string_view text) {
  constexpr size_t kLongestList = 8;
  if (!Consume(text, "[", "]")) return Integer(text);
  const Words elements = Split(text);
  if (elements.size() > kLongestList) return std::nullopt;
  int64_t packed = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    const std::optional<int64_t> element = Integer(elements[i]);
    if (!element) return std::nullopt;
    packed |= (*element & 7) << (i * kBitsEach);
  }
  return packed;
}

std::optional<int64_t> Symbol(std::string_view text) {
  // clang-format off
  static constexpr auto kSymbols = std::to_array<Named<int64_t>>({
      {"BYTE_0", 0}, {"BYTE_1", 1}, {"BYTE_2", 2}, {"BYTE_3", 3}, {"WORD_0", 4}, {"WORD_1", 5}, {"DWORD", 6},
      {"UNUSED_PAD", 0}, {"UNUSED_SEXT", 1}, {"UNUSED_PRESERVE", 2},
      {"SCOPE_CU", 0}, {"SCOPE_SE", 1}, {"SCOPE_DEV", 2}, {"SCOPE_SYS", 3},
      {"MATRIX_FMT_FP8", 0}, {"MATRIX_FMT_BF8", 1}, {"MATRIX_FMT_FP6", 2}, {"MATRIX_FMT_BF6", 3},
      {"MATRIX_FMT_FP4", 4},
      {"MATRIX_SCALE_ROW0", 0}, {"MATRIX_SCALE_ROW1", 1},
      {"MATRIX_SCALE_FMT_E8", 0}, {"MATRIX_SCALE_FMT_E5M3", 1}, {"MATRIX_SCALE_FMT_E4M3", 2}});
  // clang-format on
  const std::optional<int64_t> value = Find(kSymbols, text);
  return value ? value : Integer(text);
}

// Of a temporal hint, only whether an atomic returns its old value matters.
std::optional<int64_t> TemporalHint(std::string_view text) {
  if (!Consume(text, "TH_")) return Integer(text);
  if (Consume(text, "ATOMIC_0x")) return Integer(text).value_or(0) & 1;
  return text.ends_with("RETURN") ? 1 : 0;
}

// For a value that bears on nothing that is modelled.
std::optional<int64_t> Unused(std::string_view /*text*/) { return 0; }

struct Spelling {
  Modifier modifier;
  std::string_view name;
  // Null for a flag.
  std::optional<int64_t> (*read_value)(std::string_view) = nullptr;
};

constexpr auto kSpellings = std::to_array<Spelling>({
    {kOffset, "offset", Offset},
    {kOffset0, "offset0", Integer},
    {kOffset1, "offset1", Integer},
    {kOffen, "offen"},
    {kIdxen, "idxen"},
    {kScaleOffset, "scale_offset"},
    {kLds, "lds"},
    {kGds, "gds"},
    {kTfe, "tfe"},
    {kFormat, "format", Unused},
    {kGlc, "glc"},
    {kSlc, "slc"},
    {kDlc, "dlc"},
    {kScc, "scc"},
    {kSc0, "sc0"},
    {kSc1, "sc1"},
    {kNt, "nt"},
    {kNv, "nv"},
    {kTh, "th", TemporalHint},
    {kScope, "scope", Symbol},
    {kClamp, "clamp"},
    {kMul, "mul", Integer},
    {kDiv, "div", Integer},
    {kOpSel, "op_sel", List<1>},
    {kOpSelHi, "op_sel_hi", List<1>},
    {kNegLo, "neg_lo", List<1>},
    {kNegHi, "neg_hi", List<1>},
    {kByteSel, "byte_sel", Integer},
    {kScaleSel, "scale_sel", Integer},
    {kBitop3, "bitop3", Integer},
    {kDstSel, "dst_sel", Symbol},
    {kDstUnused, "dst_unused", Symbol},
    {kSrc0Sel, "src0_sel", Symbol},
    {kSrc1Sel, "src1_sel", Symbol},
    {kQuadPerm, "quad_perm", List<2>},
    {kDpp8, "dpp8", List<3>},
    {kRowShl, "row_shl", Integer},
    {kRowShr, "row_shr", Integer},
    {kRowRor, "row_ror", Integer},
    {kWaveShl, "wave_shl", Integer},
    {kWaveShr, "wave_shr", Integer},
    {kWaveRol, "wave_rol", Integer},
    {kWaveRor, "wave_ror", Integer},
    {kRowMirror, "row_mirror"},
    {kRowHalfMirror, "row_half_mirror"},
    {kRowShare, "row_share", Integer},
    {kRowNewbcast, "row_newbcast", Integer},
    {kRowXmask, "row_xmask", Integer},
    {kRowBcast, "row_bcast", Integer},
    {kRowMask, "row_mask", Integer},
    {kBankMask, "bank_mask", Integer},
    {kBoundCtrl, "bound_ctrl", Integer},
    {kFi, "fi", Integer},
    {kCbsz, "cbsz", Integer},
    {kAbid, "abid", Integer},
    {kBlgp, "blgp", Integer},
    {kNeg, "neg", List<1>},
    {kIndexKey, "index_key", Integer},
    {kMatrixAFmt, "matrix_a_fmt", Symbol},
    {kMatrixBFmt, "matrix_b_fmt", Symbol},
    {kMatrixAScale, "matrix_a_scale", Symbol},
    {kMatrixBScale, "matrix_b_scale", Symbol},
    {kMatrixAScaleFmt, "matrix_a_scale_fmt", Symbol},
    {kMatrixBScaleFmt, "matrix_b_scale_fmt", Symbol},
    {kMatrixAReuse, "matrix_a_reuse"},
    {kMatrixBReuse, "matrix_b_reuse"},
    {kVmcnt, "vmcnt", Integer},
    {kLgkmcnt, "lgkmcnt", Integer},
    {kExpcnt, "expcnt", Integer},
    {kDepctrVaVdst, "depctr_va_vdst", Integer},
    {kDepctrVaSdst, "depctr_va_sdst", Integer},
    {kDepctrVaSsrc, "depctr_va_ssrc", Integer},
    {kDepctrHoldCnt, "depctr_hold_cnt", Integer},
    {kDepctrVmVsrc, "depctr_vm_vsrc", Integer},
    {kDepctrVaVcc, "depctr_va_vcc", Integer},
    {kDepctrSaSdst, "depctr_sa_sdst", Integer},
    {kInstid0, "instid0", Unused},
    {kInstskip, "instskip", Unused},
    {kInstid1, "instid1", Unused},
    {kMoffset, "moffset", Integer},
    {kBps, "bps"},
    {kLit, "lit"},
    {kLts, "lts"},
    {kR, "r"},
    {kT, "t"},
});
static_assert(kSpellings.size() == static_cast<size_t>(kCount) &&
              std::ranges::is_sorted(kSpellings, {}, &Spelling::modifier));

}  // namespace

std::string_view NameOf(Modifier modifier) { return kSpellings[static_cast<size_t>(modifier)].name; }

std::optional<ModifierValue> ReadModifier(std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of(":("));
  const auto* spelling = std::ranges::find(kSpellings, name, &Spelling::name);
  if (spelling == kSpellings.end()) return std::nullopt;
  text.remove_prefix(name.size());
  if (spelling->read_value == nullptr) {
    return text.empty() ? std::optional(ModifierValue{spelling->modifier, 1}) : std::nullopt;
  }
  if (!Consume(text, ":") && !Consume(text, "(", ")")) return std::nullopt;
  const std::optional<int64_t> value = spelling->read_value(text);
  return value ? std::optional(ModifierValue{spelling->modifier, *value}) : std::nullopt;
}

}  // namespace wavegate::isa
