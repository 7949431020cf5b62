#include "analyzers/static/paths/wave_number.h"

#include <algorithm>
#include <vector>

#include "analyzers/static/cfg/dataflow.h"
#include "analyzers/static/cfg/scalar_operation.h"

namespace wavegate::paths {
namespace {

constexpr uint32_t kIdField = 0x3ff;

class Bounds {
 public:
  // Holds for every lane that was active at the entry.
  struct Bound {
    isa::Register reg;
    uint32_t most;
    // The bound is on the low ten bits alone.
    bool is_packed;
    bool operator==(const Bound&) const = default;
  };
  using State = std::vector<Bound>;

  Bounds(const cfg::Graph& graph, WorkItemIds ids) : graph_(graph), ids_(ids) {}

  State Start() const { return {{isa::kVgpr0, ids_.max_workgroup_size - 1, ids_.may_be_packed}}; }

  static bool Join(State& into, const State& from, bool /*closes_loop*/) {
    return 0 != std::erase_if(into, [&](const Bound& bound) { return std::ranges::count(from, bound) == 0; });
  }

  void Transfer(cfg::NodeId id, State& bounds) {
    const cfg::Node& node = graph_.nodes[id];
    if (node.mode.Key() != 0) bounds.clear();
    isa::InstructionIndex index = node.begin;
    for (; index < node.end && !bounds.empty(); ++index) Execute(index, bounds);
    // Nothing is known of the rest, whatever an earlier visit found.
    for (auto read = reads_.lower_bound(index); read != reads_.end() && read->first < node.end; ++read) {
      read->second = UINT32_MAX;
    }
  }

  std::map<isa::InstructionIndex, uint32_t> Run() && {
    // The second pass lets a visit that knows nothing undo one that came after it.
    auto states = cfg::Solve(graph_, *this);
    for (cfg::NodeId id = 0; id < states.size(); ++id) Transfer(id, *states[id]);
    std::erase_if(reads_, [](const auto& read) { return read.second == UINT32_MAX; });
    return std::move(reads_);
  }

 private:
  static const Bound* Find(const State& bounds, isa::RegisterRange range) {
    const auto found = std::ranges::find(bounds, range.first, &Bound::reg);
    return found == bounds.end() || range.count != 1 ? nullptr : &*found;
  }

  static std::optional<Bound> Result(const isa::Instruction& instruction, const State& bounds) {
    const auto reads = [&](const Bound& bound) { return instruction.Reads({bound.reg, 1}); };
    if (instruction.second || std::ranges::none_of(bounds, reads)) return std::nullopt;
    const std::optional<isa::IntegerInstruction> integer = DescribeInteger(instruction);
    if (!integer || integer->result.count != 1) return std::nullopt;
    std::optional<cfg::Expression> expression = cfg::ExpressionAt(*integer, integer->formula->result);
    if (!expression) return std::nullopt;
    using enum cfg::Primitive;
    if (expression->primitive == kAnd && !expression->a.IsRegister()) std::swap(expression->a, expression->b);
    const Bound* source = Find(bounds, expression->a.reg);
    if (source == nullptr || expression->b.IsRegister()) return std::nullopt;
    const isa::Register reg = integer->result.first;
    const auto constant = static_cast<uint32_t>(expression->b.constant);
    if (expression->primitive == kMove) return Bound{reg, source->most, source->is_packed};
    if (expression->primitive == kAnd && (!source->is_packed || constant <= kIdField)) {
      return Bound{reg, std::min(source->most, constant), false};
    }
    if (expression->primitive != kShiftRight || source->is_packed) return std::nullopt;
    return Bound{reg, static_cast<uint32_t>(Evaluate(*expression, source->most, constant)), false};
  }

  void Execute(isa::InstructionIndex index, State& bounds) {
    const isa::Instruction& instruction = (*graph_.program)[index];
    if (instruction.opcode() == isa::Opcode::kReadFirstLane) {
      const Bound* source =
          instruction.operands.size() == 2 ? Find(bounds, instruction.operands[1].reg) : nullptr;
      reads_[index] =
          std::max(reads_[index], source == nullptr || source->is_packed ? UINT32_MAX : source->most);
    }
    const std::optional<Bound> result = Result(instruction, bounds);
    const bool loses_all = instruction.indexed_slots != 0 || instruction.Writes({isa::kExec, 2});
    std::erase_if(bounds,
                  [&](const Bound& bound) { return loses_all || instruction.Writes({bound.reg, 1}); });
    if (result) bounds.push_back(*result);
  }

  const cfg::Graph& graph_;
  const WorkItemIds ids_;
  std::map<isa::InstructionIndex, uint32_t> reads_;
};

}  // namespace

std::map<isa::InstructionIndex, uint32_t> BoundLaneReads(const cfg::Graph& graph, WorkItemIds ids) {
  // Past an opaque edge the analysis starts anew, where v0 no longer holds the ids.
  if (ids.max_workgroup_size == 0 ||
      std::ranges::count(graph.edges, cfg::Edge::kOpaque, &cfg::Edge::kind) != 0)
    return {};
  return Bounds(graph, ids).Run();
}

}  // namespace wavegate::paths
