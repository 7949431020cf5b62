#include "analyzers/static/cfg/scalar_operation.h"

#include <bit>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace wavegate::cfg {
namespace {

using enum Opcode;

enum Quirk : uint8_t {
  kNegated = 1,
  kSwapped = 2,
  kShortImmediate = 4,  // The last operand is a 16-bit field.
  kInPlace = 8,         // The destination is also the first source.
  kSavesExec = 16,      // The second source and the destination are EXEC.
  kComplement = 32,     // The second source is all ones.
};

struct Form {
  Opcode opcode;
  unsigned quirks = 0;
};

// By mnemonic, less its "s_" and its type.
const Form* FindForm(std::string_view stem) {
  static const absl::flat_hash_map<std::string_view, Form> kForms = {
      {"mov", {kMove}},
      {"movk", {kMove, kShortImmediate}},
      {"cselect", {kSelect}},
      {"getpc", {kGetPc}},
      {"get_pc", {kGetPc}},
      {"add", {kAdd}},
      {"add_co", {kAdd}},
      {"add_nc", {kAdd}},
      {"addk", {kAdd, kShortImmediate | kInPlace}},
      {"addk_co", {kAdd, kShortImmediate | kInPlace}},
      {"addc", {kAddWithCarry}},
      {"add_co_ci", {kAddWithCarry}},
      {"sub", {kSubtract}},
      {"sub_co", {kSubtract}},
      {"sub_nc", {kSubtract}},
      {"subb", {kSubtractWithBorrow}},
      {"sub_co_ci", {kSubtractWithBorrow}},
      {"mul", {kMultiply}},
      {"mulk", {kMultiply, kShortImmediate | kInPlace}},
      {"abs", {kAbsolute}},
      {"min", {kMinimum}},
      {"max", {kMaximum}},
      {"and", {kAnd}},
      {"or", {kOr}},
      {"xor", {kXor}},
      {"not", {kXor, kComplement}},
      {"andn2", {kAndNot}},
      {"and_not1", {kAndNot}},
      {"orn2", {kOrNot}},
      {"or_not1", {kOrNot}},
      {"lshl", {kShiftLeft}},
      {"lshr", {kShiftRight}},
      {"ashr", {kShiftRight}},
      {"and_saveexec", {kAnd, kSavesExec}},
      {"or_saveexec", {kOr, kSavesExec}},
      {"xor_saveexec", {kXor, kSavesExec}},
      {"andn2_saveexec", {kAndNot, kSavesExec}},
      {"and_not1_saveexec", {kAndNot, kSavesExec}},
      {"andn1_saveexec", {kAndNot, kSavesExec | kSwapped}},
      {"and_not0_saveexec", {kAndNot, kSavesExec | kSwapped}},
      {"cmp_eq", {kEqual}},
      {"cmp_lg", {kEqual, kNegated}},
      {"cmp_lt", {kLess}},
      {"cmp_ge", {kLess, kNegated}},
      {"cmp_gt", {kLess, kSwapped}},
      {"cmp_le", {kLess, kSwapped | kNegated}},
      {"cmpk_eq", {kEqual, kShortImmediate}},
      {"cmpk_lg", {kEqual, kShortImmediate | kNegated}},
      {"cmpk_lt", {kLess, kShortImmediate}},
      {"cmpk_ge", {kLess, kShortImmediate | kNegated}},
      {"cmpk_gt", {kLess, kShortImmediate | kSwapped}},
      {"cmpk_le", {kLess, kShortImmediate | kSwapped | kNegated}},
      {"bitcmp1", {kBitSet}},
      {"bitcmp0", {kBitSet, kNegated}},
  };
  const auto found = kForms.find(stem);
  return found == kForms.end() ? nullptr : &found->second;
}

// Fills in the opcode and type. Null for a mnemonic that is not modelled.
const Form* ReadMnemonic(std::string_view mnemonic, Expression& expression) {
  static constexpr Form kSkipTest{kBitSet};
  static constexpr Form kExtension{kSignExtend16};
  if (mnemonic == "s_setvskip") return &kSkipTest;
  if (mnemonic == "s_sext_i32_i16") return &kExtension;
  constexpr size_t kPrefix = 2;
  constexpr size_t kSuffix = 4;
  if (mnemonic.size() <= kPrefix + kSuffix) return nullptr;
  const char type = mnemonic[mnemonic.size() - 3];
  const bool is_wide = mnemonic.ends_with("64");
  if ((type != 'b' && type != 'u' && type != 'i') || !(is_wide || mnemonic.ends_with("32"))) return nullptr;
  expression.dwords = is_wide ? 2 : 1;
  expression.is_signed = type == 'i';
  return FindForm(mnemonic.substr(kPrefix, mnemonic.size() - kPrefix - kSuffix));
}

int64_t Signed(uint64_t value, int dwords) {
  return dwords == 1 ? static_cast<int32_t>(value) : static_cast<int64_t>(value);
}

ScalarResult Logical(uint64_t value) { return {value, value != 0}; }

}  // namespace

std::optional<Source> DescribeSource(const isa::Operand& operand, int dwords) {
  if (operand.IsRegister()) return Source{.reg = operand.reg};
  if (operand.IsInteger()) return Source{.constant = static_cast<uint64_t>(operand.value) & AllOnes(dwords)};
  if (operand.kind == isa::Operand::kOff) return Source{};
  if (operand.kind != isa::Operand::kFloat || dwords != 1) return std::nullopt;
  return Source{.constant = std::bit_cast<uint32_t>(operand.real)};
}

std::optional<ScalarOperation> DescribeScalar(const isa::Instruction& instruction) {
  if (instruction.family != isa::Family::kScalarAlu || instruction.operands.empty()) return std::nullopt;
  ScalarOperation operation;
  Expression& expression = operation.expression;
  const Form* form = ReadMnemonic(instruction.mnemonic, expression);
  if (form == nullptr) return std::nullopt;
  const auto has = [&](Quirk quirk) { return (form->quirks & quirk) != 0; };
  expression.opcode = form->opcode;
  operation.negated = has(kNegated);

  const bool compares = IsComparison(form->opcode);
  const size_t first = compares || has(kInPlace) ? 0 : 1;
  for (size_t i = first; i < instruction.operands.size(); ++i) {
    std::optional<Source> source = DescribeSource(instruction.operands[i], expression.dwords);
    if (!source) return std::nullopt;
    if (has(kShortImmediate) && expression.is_signed) {
      source->constant = static_cast<uint32_t>(static_cast<int16_t>(source->constant));
    }
    (i == first ? expression.a : expression.b) = *source;
  }

  if (compares) {
    operation.destination = {isa::kScc, 1};
  } else if (instruction.operands[0].IsRegister()) {
    operation.destination = instruction.operands[0].reg;
  }
  if (has(kSavesExec)) {
    expression.b.reg = {isa::kExec, expression.dwords};
    operation.saved_exec = std::exchange(operation.destination, expression.b.reg);
  }
  if (has(kComplement)) expression.b.constant = AllOnes(expression.dwords);
  if (has(kSwapped)) std::swap(expression.a, expression.b);
  // Equality is the same question whatever the type and the order of its operands.
  if (form->opcode == kEqual) {
    expression.is_signed = false;
    if (expression.a.reg.end() < expression.b.reg.end()) std::swap(expression.a, expression.b);
  }
  return operation;
}

ScalarResult Evaluate(const Expression& expression, uint64_t a, uint64_t b, bool scc) {
  const int dwords = expression.dwords;
  const uint64_t mask = AllOnes(dwords);
  const uint64_t shift = b & (32 * dwords - 1);
  const uint64_t carry = ReadsScc(expression.opcode) && scc ? 1 : 0;
  const bool less = expression.is_signed ? Signed(a, dwords) < Signed(b, dwords) : a < b;
  // The signed forms report overflow, which no jump depends on.
  const auto arithmetic = [&](uint64_t wide) {
    const bool carries = dwords == 1 && !expression.is_signed;
    return ScalarResult{wide & mask, carries ? std::optional(wide > mask) : std::nullopt};
  };
  switch (expression.opcode) {
    case kMove:
    case kGetPc:
      return {a};
    case kSelect:
      return {scc ? a : b};
    case kAdd:
    case kAddWithCarry:
      return arithmetic(a + b + carry);
    case kSubtract:
    case kSubtractWithBorrow:
      return arithmetic(a - b - carry);
    case kMultiply:
      return {(a * b) & mask};
    case kAbsolute:
      return Logical((Signed(a, dwords) < 0 ? -a : a) & mask);
    case kMinimum:
      return {less ? a : b};
    case kMaximum:
      return {less ? b : a};
    case kSignExtend16:
      return {static_cast<uint32_t>(static_cast<int16_t>(a))};
    case kAnd:
      return Logical(a & b);
    case kOr:
      return Logical(a | b);
    case kXor:
      return Logical(a ^ b);
    case kAndNot:
      return Logical(a & ~b);
    case kOrNot:
      return Logical((a | ~b) & mask);
    case kShiftLeft:
      return Logical((a << shift) & mask);
    case kShiftRight:
      return Logical((expression.is_signed ? Signed(a, dwords) >> shift : a >> shift) & mask);
    case kEqual:
      return Logical(a == b ? 1 : 0);
    case kLess:
      return Logical(less ? 1 : 0);
    case kBitSet:
      return Logical((a >> shift) & 1);
  }
  return {};
}

}  // namespace wavegate::cfg
