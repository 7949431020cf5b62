#include "analyzers/static/lds/full_exec.h"

#include <bitset>
#include <optional>
#include <utility>

#include "analyzers/static/cfg/scalar_operation.h"

namespace wavegate::lds {
namespace {

using isa::RegisterRange;

// The scalar registers that hold all ones.
using Ones = std::bitset<isa::kExec + 2>;

bool HoldsOnes(const Ones& ones, RegisterRange range) {
  for (size_t reg = range.first; std::cmp_less(reg, range.end()); ++reg) {
    if (reg >= ones.size() || !ones[reg]) return false;
  }
  return true;
}

void Set(Ones& ones, RegisterRange range, bool holds) {
  for (size_t reg = range.first; reg < std::min<size_t>(range.end(), ones.size()); ++reg) ones[reg] = holds;
}

void Apply(const isa::Instruction& instruction, RegisterRange exec, Ones& ones) {
  const Ones before = ones;
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if (access.mode != isa::RegisterAccess::kRead) Set(ones, access.reg, false);
  }
  if (instruction.indexed_slots != 0 && !instruction.IsVector()) ones.reset();
  if (instruction.IsVector() || instruction.memory != isa::MemoryAction::kNone) return;
  const std::optional<cfg::ScalarOperation> operation = cfg::DescribeScalar(instruction);
  if (!operation) return;
  const cfg::Expression& expression = operation->expression;
  const auto is_ones = [&](const isa::Source& source) {
    return source.reg.count != 0 ? HoldsOnes(before, source.reg)
                                 : source.constant == isa::AllOnes(expression.dwords);
  };
  const bool is_union = expression.primitive == isa::Primitive::kOr;
  if (is_union || expression.primitive == isa::Primitive::kMove)
    Set(ones, operation->destination, is_ones(expression.a) || (is_union && is_ones(expression.b)));
  Set(ones, operation->saved_exec, HoldsOnes(before, exec));
}

}  // namespace

std::vector<bool> FindFullExec(const Layout& layout, bool starts_full) {
  const cfg::Graph& graph = layout.graph;
  const isa::Program& program = *graph.program;
  const RegisterRange exec{isa::kExec, static_cast<uint16_t>(program.wave_size / 32)};
  std::vector<bool> is_full(program.size(), true);
  std::vector<Ones> at_start(graph.nodes.size(), ~Ones());
  std::vector<bool> is_stale(graph.nodes.size(), true);
  for (const cfg::NodeId entry : graph.entries) Set(at_start[entry].reset(), exec, starts_full);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const cfg::NodeId id : layout.order) {
      if (!is_stale[id]) continue;
      is_stale[id] = false;
      Ones ones = at_start[id];
      bool is_full_now = HoldsOnes(ones, exec);
      for (isa::InstructionIndex index = graph.nodes[id].begin; index < graph.nodes[id].end; ++index) {
        if (!is_full_now) is_full[index] = false;
        if (!Is(program[index], isa::kWritesScalar) && program[index].family != isa::Family::kScalarMemory)
          continue;
        Apply(program[index], exec, ones);
        is_full_now = HoldsOnes(ones, exec);
      }
      for (const cfg::Edge edge : graph.EdgesOf(id)) {
        if ((at_start[edge.to] & ~ones).none()) continue;
        at_start[edge.to] &= ones;
        is_stale[edge.to] = changed = true;
      }
    }
  }
  return is_full;
}

}  // namespace wavegate::lds
