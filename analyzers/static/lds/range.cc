#include "analyzers/static/lds/range.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace wavegate::lds {
namespace {

using enum isa::Primitive;

constexpr uint32_t kSignBit = 1U << 31;

uint32_t LowestBit(uint32_t value) { return value & (0 - value); }

// Once a range laps itself, only the power of two in its stride still tells anything.
Range Make(uint32_t first, uint64_t span, uint64_t stride) {
  if (span == 0) return Range::Of(first);
  if (span <= UINT32_MAX) return {first, static_cast<uint32_t>(span), static_cast<uint32_t>(stride)};
  const uint32_t step = LowestBit(static_cast<uint32_t>(stride));
  return step == 0 ? Range::Of(first) : Range{first & (step - 1), 0 - step, step};
}

// Whether it passes from the largest value of that order to the least.
bool Wraps(Range range, bool is_signed) {
  return uint64_t{range.first ^ (is_signed ? kSignBit : 0)} + range.span > UINT32_MAX;
}

Range FromBounds(int64_t least, int64_t most) { return Make(least, most - least, 1); }

Range Outcomes(bool may_hold, bool may_fail) { return Range::Between(may_fail ? 0 : 1, may_hold ? 1 : 0); }

Range ShiftedRight(Range a, uint32_t count, bool is_signed) {
  const int64_t least = a.Least(is_signed) >> count;
  const uint32_t stride = Wraps(a, is_signed) ? LowestBit(a.stride) : a.stride;
  return Make(least, (a.Most(is_signed) >> count) - least, stride % (1U << count) == 0 ? stride >> count : 1);
}

Range Product(Range a, Range b) {
  if (a.IsSingle() || b.IsSingle()) return a.IsSingle() ? b * a.first : a * b.first;
  const uint64_t most = static_cast<uint64_t>(a.Most()) * static_cast<uint64_t>(b.Most());
  const int zeros = std::countr_zero(a.Bits().may) + std::countr_zero(b.Bits().may);
  if (zeros >= 32) return Range::Of(0);
  return Make(0, most >> zeros << zeros, uint64_t{1} << zeros);
}

}  // namespace

Range Range::WithBits(KnownBits bits) { return Make(bits.must, bits.unknown(), LowestBit(bits.unknown())); }

int64_t Range::Least(bool is_signed) const {
  const uint32_t least = Wraps(*this, is_signed) ? Widened().first + (is_signed ? kSignBit : 0) : first;
  return is_signed ? int64_t{static_cast<int32_t>(least)} : int64_t{least};
}

int64_t Range::Most(bool is_signed) const {
  return Least(is_signed) + (Wraps(*this, is_signed) ? Widened().span : span);
}

KnownBits Range::Bits() const {
  if (IsSingle()) return {first, first};
  const uint32_t differing =
      Wraps(*this, false) ? UINT32_MAX : UINT32_MAX >> std::countl_zero(first ^ last());
  const uint32_t unknown = differing & ~(LowestBit(stride) - 1);
  return {first | unknown, first & ~unknown};
}

bool Range::Contains(Range other) const {
  if (IsSingle()) return other == *this;
  const uint32_t offset = other.first - first;
  const bool is_whole_circle = span == 0 - stride && std::has_single_bit(stride);
  return offset % stride == 0 && other.stride % stride == 0 &&
         (is_whole_circle || uint64_t{offset} + other.span <= span);
}

Range Range::operator+(Range other) const {
  return Make(first + other.first, uint64_t{span} + other.span, std::gcd(stride, other.stride));
}

Range Range::operator*(uint32_t factor) const {
  const bool is_negative = factor >= kSignBit;
  const uint64_t magnitude = is_negative ? 0 - factor : factor;
  return Make((is_negative ? last() : first) * factor, span * magnitude, stride * magnitude);
}

Range Range::Hull(Range other) const {
  const auto from = [](Range start, Range rest) {
    const uint32_t offset = rest.first - start.first;
    return Make(start.first, std::max<uint64_t>(start.span, uint64_t{offset} + rest.span),
                std::gcd(std::gcd(start.stride, rest.stride), offset));
  };
  const Range ours = from(*this, other);
  const Range theirs = from(other, *this);
  return ours.span <= theirs.span ? ours : theirs;
}

Range Range::Widened() const { return IsSingle() ? *this : Make(first, UINT64_MAX, stride); }

std::optional<Range> Range::Within(Range other) const {
  std::optional<Range> common;
  const int64_t start = other.first - first;
  const int64_t step = std::max(stride, 1U);
  // Seen from `first`, the other range may lie across the top and so fall in two pieces.
  for (const int64_t low : {start, start - (int64_t{1} << 32)}) {
    if (low + other.span < 0) continue;
    const int64_t from = (std::max<int64_t>(low, 0) + step - 1) / step * step;
    const int64_t to = std::min<int64_t>(low + other.span, span) / step * step;
    if (from > to) continue;
    const Range piece = Make(first + from, to - from, stride);
    common = common ? common->Hull(piece) : piece;
  }
  return common;
}

KnownBits ImageBits(isa::TypedPrimitive step, KnownBits a, KnownBits b) {
  switch (step.primitive) {
    case kAnd:
      return {a.may & b.may, a.must & b.must};
    case kOr:
      return {a.may | b.may, a.must | b.must};
    case kXor:
      return {(a.may | b.may) & ~(a.must & b.must), (a.must & ~b.may) | (b.must & ~a.may)};
    case kAndNot:
      return ImageBits({kAnd}, a, ~b);
    case kOrNot:
      return ImageBits({kOr}, a, ~b);
    case kShiftLeft:
    case kShiftRight:
      if (b.unknown() != 0) return {};
      return {static_cast<uint32_t>(Evaluate(step, a.may, b.must)),
              static_cast<uint32_t>(Evaluate(step, a.must, b.must))};
    default:
      return {};
  }
}

Range Image(isa::TypedPrimitive step, Range a, Range b) {
  if (a.IsSingle() && b.IsSingle()) return Range::Of(Evaluate(step, a.first, b.first));
  const bool sign = step.is_signed;
  switch (step.primitive) {
    case kMove:
      return a;
    case kAdd:
      return a + b;
    case kSubtract:
      return a + b * UINT32_MAX;
    case kMultiply:
      return Product(a, b);
    case kMultiplyHigh:
      if (a.Least(sign) < 0 || b.Least(sign) < 0) return {};
      return FromBounds(Evaluate(step, a.Least(), b.Least()), Evaluate(step, a.Most(), b.Most()));
    case kAbsolute:
      return a.Least(true) >= 0 ? a : FromBounds(0, std::max(-a.Least(true), a.Most(true)));
    case kMinimum:
      return FromBounds(std::min(a.Least(sign), b.Least(sign)), std::min(a.Most(sign), b.Most(sign)));
    case kMaximum:
      return FromBounds(std::max(a.Least(sign), b.Least(sign)), std::max(a.Most(sign), b.Most(sign)));
    case kAnd: {
      const Range bits = Range::WithBits(ImageBits(step, a.Bits(), b.Bits()));
      return bits.Within(FromBounds(0, std::min(a.Most(), b.Most()))).value_or(bits);
    }
    case kOr:
    case kXor:
    case kAndNot:
    case kOrNot:
      return Range::WithBits(ImageBits(step, a.Bits(), b.Bits()));
    case kShiftLeft:
      return b.IsSingle() ? a * (1U << b.first % 32)
                          : Product(a, Range::Between(0, b.Most() < 31 ? 1U << b.Most() : kSignBit));
    case kShiftRight:
      if (b.IsSingle()) return ShiftedRight(a, b.first % 32, sign);
      return FromBounds(std::min<int64_t>(a.Least(sign), 0), std::max<int64_t>(a.Most(sign), 0));
    case kCountOnes:
      return FromBounds(std::popcount(a.Bits().must), std::popcount(a.Bits().may));
    case kLeadingZeros:
    case kTrailingZeros:
      return FromBounds(a.Contains(0) ? -1 : 0, 31);
    case kEqual:
      return Outcomes((a + b * UINT32_MAX).Contains(0), true);
    case kLess:
      return Outcomes(a.Least(sign) < b.Most(sign), a.Most(sign) >= b.Least(sign));
    case kBitSet:
      return Outcomes(true, true);
    default:
      return {};
  }
}

}  // namespace wavegate::lds
