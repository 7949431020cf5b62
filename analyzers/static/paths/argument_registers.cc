#include "analyzers/static/paths/argument_registers.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analyzers/static/cfg/dataflow.h"
#include "analyzers/static/cfg/known_values.h"
#include "analyzers/static/cfg/scalar_operation.h"

namespace wavegate::paths {
namespace {

struct Content {
  // kSubstitute is a constant or a loaded value. kPointer is the low half of an address among the arguments.
  enum Kind : uint8_t { kOther, kSubstitute, kPointer, kArgument };
  Kind kind = kOther;
  bool may_be_replaced = false;
  uint32_t offset = 0;
  bool operator==(const Content&) const = default;
};

Content Either(Content a, Content b) {
  if (a.kind < b.kind) std::swap(a, b);
  const bool is_same = a.kind == b.kind && a.offset == b.offset;
  if (!is_same && (b.kind != Content::kSubstitute || a.kind < Content::kPointer)) return {};
  return {a.kind, a.may_be_replaced || b.may_be_replaced || !is_same, a.offset};
}

class Analysis {
 public:
  using State = std::array<Content, isa::kScalarRegisters>;

  Analysis(const cfg::Graph& graph, const isa::KernelDescriptor& descriptor)
      : graph_(graph), descriptor_(descriptor) {}

  State Start() const {
    State state{};
    const auto count = [](bool is_present, uint32_t registers) { return is_present ? registers : 0; };
    const uint32_t pointer = count(descriptor_.private_segment_buffer, 4) +
                             count(descriptor_.dispatch_ptr, 2) + count(descriptor_.queue_ptr, 2);
    if (!descriptor_.kernarg_ptr) return state;
    state[pointer] = {Content::kPointer};
    const uint32_t first = pointer + 2 + count(descriptor_.dispatch_id, 2) +
                           count(descriptor_.flat_scratch_init, 2) +
                           count(descriptor_.private_segment_size, 1);
    for (uint32_t i = 0; i < descriptor_.preload_dwords && first + i < state.size(); ++i)
      state[first + i] = {Content::kArgument, false, 4 * (descriptor_.preload_offset_dwords + i)};
    return state;
  }

  void Transfer(cfg::NodeId node, State& state) const {
    for (isa::InstructionIndex index = graph_.nodes[node].begin; index < graph_.nodes[node].end; ++index) {
      const isa::Instruction& instruction = (*graph_.program)[index];
      if (Is(instruction, isa::kWritesScalar)) Execute(instruction, state);
    }
  }

  static bool Join(State& into, const State& from, bool /*closes_loop*/) {
    const State before = into;
    std::ranges::transform(into, from, into.begin(), Either);
    return into != before;
  }

 private:
  static Content At(const State& state, size_t reg) { return reg < state.size() ? state[reg] : Content(); }

  static Content Loaded(const isa::Instruction& load, uint32_t dword, const State& state) {
    const isa::MemoryOperands& at = load.memory_operands;
    if (at.base < 0 || load.operation->data.through_buffer || load.operation->data.bytes < 4) return {};
    const Content base = At(state, load.operands[at.base].reg.first);
    const isa::Operand added = at.offset < 0 ? isa::Operand() : load.operands[at.offset];
    if (base.kind != Content::kPointer || added.IsRegister()) return {Content::kSubstitute};
    const int64_t offset = base.offset + added.value + load.Get(isa::Modifier::kOffset) + (4L * dword);
    return {Content::kArgument, base.may_be_replaced, static_cast<uint32_t>(offset)};
  }

  static Content Computed(const cfg::Expression& expression, uint32_t dword, const State& state) {
    const auto read = [&](const cfg::Source& source) {
      return source.IsRegister() ? At(state, source.reg.first + dword) : Content{Content::kSubstitute};
    };
    const Content a = read(expression.a);
    if (expression.primitive == cfg::Primitive::kMove) return a;
    if (expression.primitive == cfg::Primitive::kSelect) return Either(a, read(expression.b));
    if (expression.primitive != cfg::Primitive::kAdd || a.kind != Content::kPointer ||
        expression.b.IsRegister())
      return {};
    return {a.kind, a.may_be_replaced, a.offset + static_cast<uint32_t>(expression.b.constant)};
  }

  static void Execute(const isa::Instruction& instruction, State& state) {
    const bool loads = instruction.family == isa::Family::kScalarMemory &&
                       instruction.memory == isa::MemoryAction::kLoad && instruction.destinations > 0;
    const std::optional<cfg::ScalarOperation> operation = cfg::DescribeScalar(instruction);
    const isa::RegisterRange to = loads       ? instruction.operands[0].reg
                                  : operation ? operation->destination
                                              : isa::RegisterRange();
    absl::InlinedVector<Content, 2> results;
    for (uint32_t dword = 0; dword < to.count && to.end() <= isa::kScalarRegisters; ++dword)
      results.push_back(loads ? Loaded(instruction, dword, state)
                              : Computed(operation->expression, dword, state));
    const cfg::ScalarSet written = cfg::ScalarsWritten(instruction);
    for (size_t reg = 0; reg < state.size(); ++reg) {
      if (written[reg]) state[reg] = {};
    }
    if (!results.empty()) std::ranges::copy(results, state.begin() + to.first);
  }

  const cfg::Graph& graph_;
  const isa::KernelDescriptor& descriptor_;
};

}  // namespace

std::vector<std::vector<HeldArgument>> FindHeldArguments(const cfg::Graph& graph,
                                                         const KernelArguments& arguments) {
  // Past code that is not modelled, the solver would take the registers to be as at the launch.
  if (std::ranges::count(graph.edges, cfg::Edge::kOpaque, &cfg::Edge::kind) != 0)
    return std::vector<std::vector<HeldArgument>>(graph.nodes.size());
  Analysis analysis(graph, arguments.descriptor);
  std::vector<std::optional<Analysis::State>> states = cfg::Solve(graph, analysis);
  std::vector<std::vector<HeldArgument>> held(graph.nodes.size());
  for (cfg::NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (!states[node]) continue;
    analysis.Transfer(node, *states[node]);
    for (isa::Register reg = 0; reg < isa::kScalarRegisters; ++reg) {
      const Content& content = (*states[node])[reg];
      if (content.kind == Content::kArgument && arguments.names.contains(content.offset))
        held[node].push_back({reg, content.offset, content.may_be_replaced});
    }
  }
  return held;
}

}  // namespace wavegate::paths
