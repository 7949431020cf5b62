#include "analyzers/static/paths/facts.h"

#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "analyzers/static/cfg/dataflow.h"

namespace wavegate::paths {
namespace {

using cfg::NodeId;
using cfg::ScalarSet;
using isa::InstructionIndex;

constexpr isa::RegisterRange kM0{isa::kM0, 1};
constexpr isa::RegisterRange kScc{isa::kScc, 1};

bool IsScalarOperand(const cfg::Source& source, int dwords) {
  // Shifts and bit tests of a pair take a single register as their second operand.
  return !source.IsRegister() || (source.reg.count <= dwords && source.reg.end() <= isa::kScalarRegisters);
}

std::optional<cfg::ScalarOperation> OperationOf(const isa::Instruction& instruction,
                                                isa::RegisterRange exec) {
  std::optional<cfg::ScalarOperation> operation;
  if (instruction.opcode() == isa::Opcode::kIndexOn || instruction.opcode() == isa::Opcode::kSetIndex) {
    // M0 also gets the mode in bits 15:12, which nothing reads back as a number.
    const auto index = instruction.operands.empty() ? std::nullopt : SourceOf(instruction.operands[0]);
    if (index) operation = {{.primitive = cfg::Primitive::kAnd, .a = *index, .b = {.constant = 0xff}}, kM0};
  } else {
    operation = cfg::DescribeScalar(instruction);
  }
  if (!operation) return std::nullopt;
  const cfg::Expression& expression = operation->expression;
  const bool is_sound = operation->destination.count != 0 &&
                        IsScalarOperand({.reg = operation->destination}, expression.dwords) &&
                        IsScalarOperand({.reg = operation->saved_exec}, exec.count) &&
                        IsScalarOperand(expression.a, expression.dwords) &&
                        IsScalarOperand(expression.b, expression.dwords);
  return is_sound ? operation : std::nullopt;
}

ScalarSet Operands(const cfg::Expression& expression) {
  return SetOf(expression.a.reg) | SetOf(expression.b.reg) |
         (expression.ReadsScc() ? SetOf(kScc) : ScalarSet());
}

}  // namespace

void Facts::MarkIssue() {
  lanes.MarkIssue();
  issuing_lanes = scalars.ValuesOf(exec).Single();
}

bool Facts::ActiveLanesDidNotIssue() const {
  const std::optional<uint64_t> active = scalars.ValuesOf(exec).Single();
  return lanes.ActiveLanesDidNotIssue() || active == 0 ||
         (active && issuing_lanes && (*active & *issuing_lanes) == 0);
}

bool Facts::Join(const Facts& other, bool widen) {
  const bool loses_lanes = issuing_lanes && issuing_lanes != other.issuing_lanes;
  if (loses_lanes) issuing_lanes.reset();
  const bool loses_scalars = scalars.Join(other.scalars, widen);
  const bool loses_residues = residues.Join(other.residues);
  const bool loses_arguments = arguments.Join(other.arguments);
  return lanes.Join(other.lanes) || loses_arguments || loses_residues || loses_scalars || loses_lanes;
}

class FactFinder::Solver {
 public:
  using State = Facts;

  explicit Solver(const FactFinder& finder) : finder_(finder) {}

  Facts Start() const { return finder_.Start(); }
  void Transfer(NodeId node, Facts& facts) const { finder_.Transfer(node, facts); }
  static bool Join(Facts& into, const Facts& from, bool closes_loop) { return into.Join(from, closes_loop); }
  bool Follow(NodeId node, cfg::Edge edge, Facts& facts) const {
    return finder_.is_covered_[edge.to] && finder_.Follow(node, edge, facts);
  }

 private:
  const FactFinder& finder_;
};

FactFinder::FactFinder(const cfg::Graph& graph, WorkItemIds ids, const KernelArguments* arguments)
    : graph_(graph), exec_{isa::kExec, static_cast<uint16_t>(graph.program->wave_size / 32)} {
  DescribeEffects(ids);
  FindRelevantRegisters();
  if (arguments != nullptr) held_arguments_ = FindHeldArguments(graph, *arguments);
  is_covered_.resize(graph.nodes.size());
  predecessors_.resize(graph.nodes.size());
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    for (const cfg::Edge edge : graph.EdgesOf(node)) predecessors_[edge.to].push_back(node);
  }
}

void FactFinder::Cover(std::span<const NodeId> nodes) {
  if (std::ranges::all_of(nodes, [&](NodeId node) { return is_covered_[node]; })) return;
  for (std::vector<NodeId> work(nodes.begin(), nodes.end()); !work.empty();) {
    const NodeId node = work.back();
    work.pop_back();
    if (!is_covered_[node]) work.insert(work.end(), predecessors_[node].begin(), predecessors_[node].end());
    is_covered_[node] = true;
  }
  Solver solver(*this);
  at_start_ = cfg::Solve(graph_, solver);
}

void FactFinder::DescribeEffects(WorkItemIds ids) {
  absl::flat_hash_map<const isa::Instruction*, const ScalarEffect*> known;
  effects_.reserve(graph_.program->size());
  for (const isa::Instruction* instruction : graph_.program->instructions) {
    if (!Is(*instruction, isa::kWritesScalar)) {
      effects_.push_back(nullptr);
      continue;
    }
    const auto [found, is_new] = known.try_emplace(instruction);
    if (is_new) {
      distinct_effects_.push_back({cfg::ScalarsWritten(*instruction), OperationOf(*instruction, exec_)});
      found->second = &distinct_effects_.back();
    }
    effects_.push_back(found->second);
  }
  for (const auto [index, most] : BoundLaneReads(graph_, ids)) {
    const isa::RegisterRange result = (*graph_.program)[index].operands[0].reg;
    if (effects_[index] == nullptr || result.count != 1) continue;
    effects_[index] = &distinct_effects_.emplace_back(
        ScalarEffect{.written = SetOf(result), .bounded = result, .most = most});
  }
}

void FactFinder::FindRelevantRegisters() {
  const ScalarSet always = SetOf(exec_) | SetOf(kM0);
  relevant_.assign(graph_.nodes.size(), always);
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto node = static_cast<NodeId>(graph_.nodes.size()); node-- > 0;) {
      ScalarSet relevant = always;
      for (const cfg::Edge edge : graph_.EdgesOf(node)) relevant |= relevant_[edge.to];
      if (const auto condition = ConditionOf(node)) relevant |= Operands(condition->test);
      for (InstructionIndex index = graph_.nodes[node].end; index-- > graph_.nodes[node].begin;) {
        const ScalarEffect* effect = effects_[index];
        if (effect == nullptr || (relevant & effect->written).none()) continue;
        relevant = (relevant & ~effect->written) | always;
        if (effect->operation) relevant |= Operands(effect->operation->expression);
      }
      changed |= std::exchange(relevant_[node], relevant) != relevant;
    }
  }
}

std::optional<FactFinder::Condition> FactFinder::ConditionOf(NodeId node) const {
  const auto edges = graph_.EdgesOf(node);
  if (edges.empty() || (edges[0].kind != cfg::Edge::kIfTrue && edges[0].kind != cfg::Edge::kIfFalse)) {
    return std::nullopt;
  }
  const isa::Instruction& last = (*graph_.program)[graph_.nodes[node].end - 1];
  if (last.opcode() == isa::Opcode::kSetVectorSkip) {
    const auto operation = OperationOf(last, exec_);
    return operation ? std::optional(Condition{operation->expression}) : std::nullopt;
  }
  const isa::BranchCondition condition = last.operation->condition;
  const isa::RegisterRange tested = condition.Registers(graph_.program->wave_size);
  if (tested.count == 0) return std::nullopt;
  return Condition{
      {.primitive = cfg::Primitive::kEqual, .dwords = static_cast<uint8_t>(tested.count), .a = {tested}},
      condition.if_nonzero};
}

Facts FactFinder::Start() const { return {.exec = exec_}; }

void FactFinder::Execute(InstructionIndex index, Facts& facts) const {
  if (effects_[index] == nullptr) return;
  facts.residues.Execute(*effects_[index], facts.scalars);
  facts.lanes.Execute(*effects_[index], exec_);
}

void FactFinder::Transfer(NodeId node, Facts& facts) const {
  for (InstructionIndex index = graph_.nodes[node].begin; index < graph_.nodes[node].end; ++index) {
    Execute(index, facts);
  }
}

bool FactFinder::Follow(NodeId node, cfg::Edge edge, Facts& facts) const {
  const auto held = held_arguments_.empty() ? std::span<const HeldArgument>() : held_arguments_[node];
  if (const auto condition = ConditionOf(node)) {
    const bool holds = (edge.kind == cfg::Edge::kIfTrue) != condition->negated;
    if (!facts.scalars.Assume(condition->test, ValueSet::Of(holds ? 1 : 0))) return false;
    facts.residues.Learn(facts.scalars);
    facts.arguments.Learn(held, facts.scalars);
  }
  ScalarSet kept = relevant_[edge.to];
  // A later test of a value that came from an argument still bounds that argument.
  for (const HeldArgument& argument : held) kept.set(argument.reg);
  facts.scalars.Forget(~kept);
  facts.residues.Forget(~kept);
  return true;
}

}  // namespace wavegate::paths
