#include "analyzers/static/cfg/scalar_operation.h"

#include <utility>

namespace wavegate::cfg {
namespace {

using isa::Formula;
using Node = Formula::Node;
using enum Primitive;

// A parameter, or a part of the formula that only constants enter.
std::optional<Source> SourceAt(const isa::IntegerInstruction& integer, Formula::NodeIndex index) {
  if (index == Formula::kAbsent) return Source{};
  if (index < integer.formula->parameters) return integer.sources[index];
  const Node& node = integer.formula->nodes[index];
  if (node.kind == Node::kConstant) return Source{.constant = node.constant};
  std::array<uint64_t, 3> operands{};
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<Source> operand = SourceAt(integer, node.operands[i]);
    if (!operand || operand->IsRegister()) return std::nullopt;
    operands[i] = operand->constant;
  }
  return Source{.constant = isa::Evaluate(node.step, operands[0], operands[1], operands[2])};
}

// The comparison under a flag, and whether the flag inverts it.
std::pair<Formula::NodeIndex, bool> ComparisonOf(const Formula& formula) {
  const Node& flag = formula.nodes[formula.flag];
  return flag.step.primitive == kXor ? std::pair(flag.operands[0], true) : std::pair(formula.flag, false);
}

ScalarOperation::Scc MeaningOfScc(const Formula& formula) {
  if (formula.flag == Formula::kAbsent) return ScalarOperation::kSomethingElse;
  const auto [index, negated] = ComparisonOf(formula);
  const Node& test = formula.nodes[index];
  if (negated && test.step.primitive == kEqual && test.operands[0] == formula.result)
    return ScalarOperation::kNonzero;
  const Primitive result = formula.nodes[formula.result].step.primitive;
  const bool carries = test.step.primitive == kLess && (result == kAdd || result == kSubtract);
  return carries ? ScalarOperation::kCarry : ScalarOperation::kSomethingElse;
}

std::optional<ScalarOperation> DescribeSkipTest(const isa::Instruction& instruction) {
  if (instruction.operands.size() != 2) return std::nullopt;
  const std::optional<Source> bits = SourceOf(instruction.operands[0]);
  const std::optional<Source> bit = SourceOf(instruction.operands[1]);
  if (!bits || !bit) return std::nullopt;
  return ScalarOperation{{.primitive = kBitSet, .a = *bits, .b = *bit}, {isa::kScc, 1}};
}

}  // namespace

std::optional<Expression> ExpressionAt(const isa::IntegerInstruction& integer, Formula::NodeIndex root) {
  const Formula& formula = *integer.formula;
  const Node& node = formula.nodes[root];
  if (const std::optional<Source> source = SourceAt(integer, root);
      source && formula.flag == Formula::kAbsent) {
    return Expression{.dwords = node.step.dwords, .a = *source};
  }
  const std::optional<Source> a = SourceAt(integer, node.operands[0]);
  const std::optional<Source> b = SourceAt(integer, node.operands[1]);
  const bool has_other_condition =
      node.step.primitive == kSelect && formula.nodes[node.operands[2]].kind != Node::kFlag;
  if (node.kind != Node::kStep || !a || !b || has_other_condition) return std::nullopt;
  Expression expression{node.step.primitive, node.step.dwords, node.step.is_signed, *a, *b};
  // Equality is the same question whatever the order of its operands.
  if (expression.primitive == kEqual && a->reg.end() < b->reg.end()) std::swap(expression.a, expression.b);
  return expression;
}

std::optional<ScalarOperation> DescribeScalar(const isa::Instruction& instruction) {
  if (instruction.family != isa::Family::kScalarAlu) return std::nullopt;
  if (instruction.opcode() == isa::Opcode::kSetVectorSkip) return DescribeSkipTest(instruction);
  const std::optional<isa::IntegerInstruction> integer = DescribeInteger(instruction);
  const isa::AluForm::ExecUse exec_use = instruction.operation->alu.exec_use;
  if (!integer || exec_use == isa::AluForm::kSetsExec) return std::nullopt;
  const Formula& formula = *integer->formula;
  const bool compares = formula.result == Formula::kAbsent;
  const auto [root, negated] = compares ? ComparisonOf(formula) : std::pair(formula.result, false);
  const std::optional<Expression> expression = ExpressionAt(*integer, root);
  if (!expression) return std::nullopt;
  if (compares)
    return ScalarOperation{.expression = *expression, .destination = integer->flag, .negated = negated};

  // Counting the bits of a pair gives one register.
  if (integer->result.count != 0 && integer->result.count != expression->dwords) return std::nullopt;
  ScalarOperation operation{
      .expression = *expression, .destination = integer->result, .scc = MeaningOfScc(formula)};
  if (exec_use == isa::AluForm::kSavesExec) {
    operation.saved_exec = std::exchange(operation.destination, {isa::kExec, expression->dwords});
  }
  return operation;
}

}  // namespace wavegate::cfg
