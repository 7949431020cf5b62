// Runs the integer instructions' definitions on terms, which record each step in a Formula.
#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "analyzers/isa/formula.h"
#include "analyzers/isa/scalar_integers.h"
#include "analyzers/isa/vector_integers.h"
#include "analyzers/isa/words.h"

namespace wavegate::isa {
namespace {

using enum Primitive;
using Node = Formula::Node;
using NodeIndex = Formula::NodeIndex;

// The formula being recorded. A term made from a constant has no other way to reach it.
thread_local Formula* recording = nullptr;

NodeIndex Record(const Node& node) {
  std::vector<Node>& nodes = recording->nodes;
  const auto known = node.kind < Node::kConstant ? nodes.end() : std::ranges::find(nodes, node);
  if (known != nodes.end()) return static_cast<NodeIndex>(known - nodes.begin());
  nodes.push_back(node);
  return static_cast<NodeIndex>(nodes.size() - 1);
}

// The first operand of node `index`, if that is `primitive` with `constant` as its second.
NodeIndex Under(NodeIndex index, Primitive primitive, uint64_t constant) {
  const Node& node = recording->nodes[index];
  if (node.kind != Node::kStep || node.step.primitive != primitive) return Formula::kAbsent;
  const Node& second = recording->nodes[node.operands[1]];
  return second.kind == Node::kConstant && second.constant == constant ? node.operands[0] : Formula::kAbsent;
}

struct At {
  NodeIndex index;
};

template <typename Integer>
struct Term {
  static constexpr uint8_t kDwords = sizeof(Integer) == 8 ? 2 : 1;
  using Count = Term<uint32_t>;
  using Bool = Term<bool>;

  explicit Term(At at) : index(at.index) {}
  // Implicit, so that a definition can write a constant.
  Term(Integer value)
      : index(Record({.kind = Node::kConstant,
                      .step = {.dwords = kDwords},
                      .constant = static_cast<uint64_t>(value) & AllOnes(kDwords)})) {}

  template <typename Result = Integer>
  Term<Result> Step(Primitive primitive, NodeIndex b = Formula::kAbsent,
                    NodeIndex c = Formula::kAbsent) const {
    constexpr std::array kSignMatters = {kMultiplyHigh, kMinimum, kMaximum, kResize, kShiftRight, kLess};
    const bool is_signed = std::is_signed_v<Integer> && std::ranges::count(kSignMatters, primitive) != 0;
    return Term<Result>(At{Record({Node::kStep, {primitive, kDwords, is_signed}, {index, b, c}})});
  }

  // "a & ~b" and "a | ~b" are primitives of their own.
  Term Bitwise(Primitive plain, Primitive with_complement, Term b) const {
    const NodeIndex complemented = Under(b.index, kXor, AllOnes(kDwords));
    return complemented == Formula::kAbsent ? Step(plain, b.index) : Step(with_complement, complemented);
  }
  // C++ needs a shift's count masked, and the primitive does that by itself.
  Term Shift(Primitive primitive, Count count) const {
    const NodeIndex unmasked = Under(count.index, kAnd, 32 * kDwords - 1);
    return Step(primitive, unmasked == Formula::kAbsent ? count.index : unmasked);
  }

  friend Term operator+(Term a, Term b) { return a.Step(kAdd, b.index); }
  friend Term operator-(Term a, Term b) { return a.Step(kSubtract, b.index); }
  friend Term operator*(Term a, Term b) { return a.Step(kMultiply, b.index); }
  friend Term operator&(Term a, Term b) { return a.Bitwise(kAnd, kAndNot, b); }
  friend Term operator|(Term a, Term b) { return a.Bitwise(kOr, kOrNot, b); }
  friend Term operator^(Term a, Term b) { return a.Step(kXor, b.index); }
  Term operator~() const { return *this ^ Term(static_cast<Integer>(-1)); }
  Term operator!() const { return *this ^ Term(true); }
  Term operator<<(Count count) const { return Shift(kShiftLeft, count); }
  Term operator>>(Count count) const { return Shift(kShiftRight, count); }
  friend Bool operator==(Term a, Term b) { return a.template Step<bool>(kEqual, b.index); }
  friend Bool operator!=(Term a, Term b) { return !(a == b); }
  friend Bool operator<(Term a, Term b) { return a.template Step<bool>(kLess, b.index); }
  friend Bool operator>(Term a, Term b) { return b < a; }
  friend Bool operator<=(Term a, Term b) { return !(b < a); }
  friend Bool operator>=(Term a, Term b) { return !(a < b); }

  friend Term Select(Bool condition, Term a, Term b) { return a.Step(kSelect, b.index, condition.index); }
  friend Term Min(Term a, Term b) { return a.Step(kMinimum, b.index); }
  friend Term Max(Term a, Term b) { return a.Step(kMaximum, b.index); }
  friend Count Abs(Term a) { return a.template Step<uint32_t>(kAbsolute); }
  friend Term MultiplyHigh(Term a, Term b) { return a.Step(kMultiplyHigh, b.index); }
  friend Bool HasBit(Term a, Count bit) { return a.template Step<bool>(kBitSet, bit.index); }
  friend Count CountOnes(Term a) { return a.template Step<uint32_t>(kCountOnes); }
  friend Count LeadingZeros(Term a) { return a.template Step<uint32_t>(kLeadingZeros); }
  friend Count TrailingZeros(Term a) { return a.template Step<uint32_t>(kTrailingZeros); }
  friend Term Reversed(Term a) { return a.Step(kReverse); }

  NodeIndex index;
};

// A parameter that is narrower than 32 bits still has the rest of its register above it.
template <typename To, typename From>
Term<To> As(Term<From> value) {
  if constexpr (sizeof(From) < 4 && !std::is_same_v<From, bool>) {
    const Term<uint32_t> whole(At{value.index});
    if constexpr (std::is_unsigned_v<From>) return As<To>(whole & (1U << kBitsOf<From>)-1);
    return As<To>(whole.Step<int32_t>(kSignExtend, Term<uint32_t>(kBitsOf<From>).index));
  } else if constexpr (Term<To>::kDwords == Term<From>::kDwords) {
    return Term<To>(At{value.index});
  } else {
    return value.template Step<To>(kResize);
  }
}

template <typename Integer>
Term<Integer> Parameter(std::type_identity<Term<Integer>> /*type*/,
                        Node::Kind kind = std::is_same_v<Integer, bool> ? Node::kFlag : Node::kOperand) {
  ++recording->parameters;
  return Term<Integer>(
      At{Record({kind, {.dwords = Term<Integer>::kDwords, .is_signed = std::is_signed_v<Integer>}})});
}
template <typename Value>
Old<Value> Parameter(std::type_identity<Old<Value>> /*type*/) {
  return {Parameter(std::type_identity<Value>(), Node::kOld)};
}
template <typename Value>
LaneNumber<Value> Parameter(std::type_identity<LaneNumber<Value>> /*type*/) {
  return {Parameter(std::type_identity<Value>(), Node::kLaneNumber)};
}
template <typename Value>
Immediate<Value> Parameter(std::type_identity<Immediate<Value>> /*type*/) {
  return {Parameter(std::type_identity<Value>(), Node::kImmediate)};
}

template <typename Integer>
void SetOutcome(Term<Integer> term) {
  (std::is_same_v<Integer, bool> ? recording->flag : recording->result) = term.index;
}
template <typename Value>
void SetOutcome(WithFlag<Value, Term<bool>> both) {
  SetOutcome(both.value);
  SetOutcome(both.flag);
}

class Formulas {
 public:
  Formulas() {
    ScalarIntegers<Term, Formulas>::DefineIn(*this);
    VectorIntegers<Term, Formulas>::DefineIn(*this);
  }

  template <typename Function>
  void Define(std::string_view names, Function /*function*/) {
    Formula formula;
    recording = &formula;
    Trace(&Function::operator());
    recording = nullptr;
    Add(names, formula);
  }

  const Formula* Find(std::string_view name) const {
    const auto found = formulas_.find(name);
    return found == formulas_.end() ? nullptr : &found->second;
  }

 private:
  template <typename Function, typename Result, typename... Parameters>
  static void Trace(Result (Function::* /*signature*/)(Parameters...) const) {
    // The braces make the parameters come in order.
    SetOutcome(
        std::apply(Function{}, std::tuple<Parameters...>{Parameter(std::type_identity<Parameters>())...}));
  }

  [[gnu::noinline]] void Add(std::string_view names, const Formula& formula) {
    for (const std::string_view name : Split(names)) formulas_.emplace(name, formula);
  }

  std::map<std::string, Formula, std::less<>> formulas_;
};

}  // namespace

const Formula* FindFormula(std::string_view function) {
  static const Formulas kFormulas;
  return kFormulas.Find(function);
}

}  // namespace wavegate::isa
