#include "analyzers/emulator/ops/dpp.h"

namespace wavegate::emulator {
namespace {

using enum Modifier;

constexpr int kNone = -1;

std::optional<int> SourceLane(Modifier control, int amount, int lane) {
  const int row = lane & ~15;
  const int column = lane & 15;
  const auto within = [](int base, int offset, int size) {
    return offset >= 0 && offset < size ? base + offset : kNone;
  };
  if (control == kQuadPerm) return (lane & ~3) | (amount >> 2 * (lane & 3) & 3);
  if (control == kDpp8) return (lane & ~7) | (amount >> 3 * (lane & 7) & 7);
  if (control == kRowShl) return within(row, column + amount, 16);
  if (control == kRowShr) return within(row, column - amount, 16);
  if (control == kRowRor) return row | ((column - amount) & 15);
  if (control == kWaveShl) return within(0, lane + 1, kMostLanes);
  if (control == kWaveShr) return lane - 1;
  if (control == kWaveRol) return (lane + 1) % kMostLanes;
  if (control == kWaveRor) return (lane + kMostLanes - 1) % kMostLanes;
  if (control == kRowMirror) return lane ^ 15;
  if (control == kRowHalfMirror) return lane ^ 7;
  if (control == kRowShare || control == kRowNewbcast) return row | (amount & 15);
  if (control == kRowXmask) return lane ^ (amount & 15);
  if (control == kRowBcast && amount == 15) return row - 1;
  if (control == kRowBcast) return lane >= 32 ? 31 : kNone;
  return std::nullopt;
}

}  // namespace

Dpp::Dpp(const Decoding& decoding)
    : zero_if_invalid(decoding.in.Has(kBoundCtrl) || decoding.in.Has(kDpp8)),
      fetches_inactive(decoding.in.Get(kFi) != 0) {
  const auto* control = std::ranges::find_if(decoding.in.modifiers, [](const isa::ModifierValue& given) {
    return SourceLane(given.modifier, 0, 0).has_value();
  });
  if (control == decoding.in.modifiers.end()) decoding.Refuse("this DPP control");
  const int64_t rows = decoding.in.Get(kRowMask, 15);
  const int64_t banks = decoding.in.Get(kBankMask, 15);
  for (int lane = 0; lane < decoding.lanes(); ++lane) {
    from[lane] = static_cast<int8_t>(*SourceLane(control->modifier, static_cast<int>(control->value), lane));
    enabled |= static_cast<LaneMask>(rows >> lane / 16 & banks >> lane / 4 % 4 & 1) << lane;
  }
}

LaneMask Dpp::Apply(const Vector& source, int lanes, LaneMask exec, Vector& moved) const {
  LaneMask invalid = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    const bool valid = from[lane] >= 0 && (fetches_inactive || HasLane(exec, from[lane]));
    moved[lane] = valid ? source[from[lane]] : 0;
    invalid |= LaneMask{!valid} << lane;
  }
  return exec & enabled & (zero_if_invalid ? ~LaneMask{0} : ~invalid);
}

}  // namespace wavegate::emulator
