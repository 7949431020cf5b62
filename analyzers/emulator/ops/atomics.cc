#include "analyzers/emulator/ops/atomics.h"

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/ops/bits.h"
#include "analyzers/emulator/ops/canonical_nan.h"
#include "analyzers/emulator/ops/name_table.h"
#include "analyzers/isa/number_formats.h"

namespace wavegate::emulator {
namespace {

using absl::StrCat;

template <typename Value>
using BitsFor = std::conditional_t<sizeof(Value) == 8, uint64_t, uint32_t>;

template <typename Value, typename Function>
Atomic Of(Function /*function*/) {
  const auto apply = [](uint64_t old, uint64_t data, uint64_t /*expected*/) -> uint64_t {
    const auto typed = [](uint64_t bits) { return std::bit_cast<Value>(static_cast<BitsFor<Value>>(bits)); };
    return std::bit_cast<BitsFor<Value>>(static_cast<Value>(Function{}(typed(old), typed(data))));
  };
  return {apply, sizeof(Value), false};
}

template <float (*kWiden)(uint16_t), uint16_t (*kNarrow)(float)>
Atomic PackedAdd() {
  return Of<uint32_t>([](uint32_t old, uint32_t data) {
    const auto sum = [&](int shift) {
      return uint32_t{kNarrow(Canonical(kWiden(old >> shift) + kWiden(data >> shift)))} << shift;
    };
    return sum(0) | sum(16);
  });
}

// Before gfx11, buffer, global and scalar atomics have no type in their names, and "_x2" for 64 bits.
template <typename U, typename Real>
void Define(NameTable<Atomic>& table, const char* width, const char* x2) {
  using I = std::make_signed_t<U>;
  const auto add = [&](const char* untyped, const char* typed, const Atomic& atomic) {
    table.Add(StrCat(untyped, x2, " ", typed, width), atomic);
  };
  add("add", "add_u", Of<U>(std::plus<>()));
  add("sub", "sub_u", Of<U>(std::minus<>()));
  add("and", "and_b", Of<U>(std::bit_and<>()));
  add("or", "or_b", Of<U>(std::bit_or<>()));
  add("xor", "xor_b", Of<U>(std::bit_xor<>()));
  add("smin", "min_i", Of<I>([](I old, I data) { return std::min(old, data); }));
  add("smax", "max_i", Of<I>([](I old, I data) { return std::max(old, data); }));
  add("umin", "min_u", Of<U>([](U old, U data) { return std::min(old, data); }));
  add("umax", "max_u", Of<U>([](U old, U data) { return std::max(old, data); }));
  add("inc", "inc_u", Of<U>([](U old, U data) { return old >= data ? 0 : old + 1; }));
  add("dec", "dec_u", Of<U>([](U old, U data) { return old == 0 || old > data ? data : old - 1; }));
  table.Add(StrCat("rsub_u", width), Of<U>([](U old, U data) { return data - old; }));
  table.Add(StrCat("swap", x2, " swap_b", width, " wrxchg_b", width, " storexchg_b", width),
            Of<U>([](U /*old*/, U data) { return data; }));
  table.Add(StrCat("cmpswap", x2, " cmpswap_b", width, " cmpst_b", width, " cmpstore_b", width),
            {[](uint64_t old, uint64_t data, uint64_t expected) { return old == expected ? data : old; },
             sizeof(U), true});
  table.Add(StrCat("add_f", width), Of<Real>([](Real old, Real data) { return Canonical(old + data); }));
  table.Add(StrCat("fmin", x2, " min_f", width, " min_num_f", width),
            Of<Real>([](Real old, Real data) { return MinNumber(old, data); }));
  table.Add(StrCat("fmax", x2, " max_f", width, " max_num_f", width),
            Of<Real>([](Real old, Real data) { return MaxNumber(old, data); }));
}

}  // namespace

const Atomic* FindAtomic(std::string_view name) {
  static const NameTable<Atomic> kTable = [] {
    NameTable<Atomic> table;
    Define<uint32_t, float>(table, "32", "");
    Define<uint64_t, double>(table, "64", "_x2");
    table.Add("pk_add_f16", PackedAdd<numeric::F16ToFloat, numeric::FloatToF16>());
    table.Add("pk_add_bf16", PackedAdd<numeric::Bf16ToFloat, numeric::FloatToBf16>());
    return table;
  }();
  return kTable.Find(name);
}

}  // namespace wavegate::emulator
