#include "analyzers/verify/flow/destinations.h"

#include <algorithm>
#include <array>
#include <map>

namespace wavegate::flow {
namespace {

using isa::Instruction;
using isa::RegisterAccess;
using isa::RegisterRange;
using State = std::array<uint8_t, isa::kRegisters>;

constexpr RegisterRange kExec = {isa::kExec, 2};
// A value that is handed from register to register round a loop takes a sweep for each step.
constexpr int kMostSweeps = 32;

std::span<uint8_t> Within(State& state, RegisterRange range) {
  const size_t first = std::min<size_t>(range.first, state.size());
  return std::span(state).subspan(first, std::min<size_t>(range.count, state.size() - first));
}

uint8_t UnionOf(State& state, RegisterRange range) {
  uint8_t all = 0;
  for (const uint8_t one : Within(state, range)) all |= one;
  return all;
}

// `results` is where the instruction's results go.
uint8_t UseOf(const Instruction& instruction, const RegisterAccess& read, uint8_t results) {
  if (instruction.flow != isa::Flow::kNext) return kRead | kControl;
  if (read.operand == RegisterAccess::kImplicit && read.reg.Overlaps(kExec) && instruction.IsVector())
    return kRead;
  if (instruction.memory == isa::MemoryAction::kNone) return kRead | results;
  const isa::MemoryOperands& operands = instruction.memory_operands;
  const bool is_address =
      instruction.memory == isa::MemoryAction::kCacheControl || read.operand == RegisterAccess::kImplicit ||
      std::ranges::count(std::array{operands.address, operands.base, operands.offset, operands.lds_address},
                         read.operand) != 0;
  if (is_address) return kRead | kAddress;
  return kRead | results | (instruction.family == isa::Family::kLds ? kLdsStore : kGlobalStore);
}

class Solver {
 public:
  Solver(const cfg::Graph& graph, std::span<const Value> values)
      : graph_(graph), values_(values), starts_(graph.nodes.size()), answers_(values.size()) {
    for (size_t i = 0; i < values.size(); ++i) asked_.emplace(values[i].at, i);
  }

  std::vector<uint8_t> Solve() && {
    bool changed = true;
    for (int sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
      changed = false;
      for (auto node = static_cast<cfg::NodeId>(starts_.size()); node-- > 0;) changed |= Visit(node);
    }
    return std::move(answers_);
  }

 private:
  bool Visit(cfg::NodeId id) {
    const cfg::Node& node = graph_.nodes[id];
    State state{};
    for (const cfg::Edge edge : graph_.EdgesOf(id))
      std::ranges::transform(state, starts_[edge.to], state.begin(), std::bit_or<>());
    auto asked = std::make_reverse_iterator(asked_.lower_bound(node.end));
    for (isa::InstructionIndex index = node.end; index-- > node.begin;) {
      const Instruction& instruction = (*graph_.program)[index];
      const uint8_t results = ResultsOf(instruction, node.mode, state);
      for (; asked != asked_.rend() && asked->first == index; ++asked)
        answers_[asked->second] |= Answer(values_[asked->second], node.mode, results, state);
      if (!node.mode.Skips(instruction)) StepBack(instruction, node.mode, results, state);
    }
    return std::exchange(starts_[id], state) != state;
  }

  static uint8_t ResultsOf(const Instruction& instruction, cfg::Mode mode, State& state) {
    uint8_t results = 0;
    for (const RegisterAccess& access : instruction.accesses) {
      if (access.mode == RegisterAccess::kRead) continue;
      results |= UnionOf(state, mode.Registers(access)) | (access.reg.Overlaps(kExec) ? kControl : 0);
    }
    return results;
  }

  static void StepBack(const Instruction& instruction, cfg::Mode mode, uint8_t results, State& state) {
    for (const RegisterAccess& access : instruction.accesses) {
      if (access.mode != RegisterAccess::kRead && access.halves == isa::kBothHalves &&
          !mode.IsIndexed(instruction, access)) {
        std::ranges::fill(Within(state, mode.Registers(access)), 0);
      }
    }
    for (const RegisterAccess& access : instruction.accesses) {
      if (access.mode != RegisterAccess::kRead) continue;
      const uint8_t use = UseOf(instruction, access, results);
      for (uint8_t& one : Within(state, mode.Registers(access))) one |= use;
    }
  }

  uint8_t Answer(const Value& value, cfg::Mode mode, uint8_t results, State& state) const {
    if (value.is_after) return UnionOf(state, value.registers);
    const Instruction& instruction = (*graph_.program)[value.at];
    uint8_t uses = 0;
    for (const RegisterAccess& access : instruction.accesses) {
      if (access.mode == RegisterAccess::kRead && mode.Registers(access).Overlaps(value.registers))
        uses |= UseOf(instruction, access, results);
    }
    return uses;
  }

  const cfg::Graph& graph_;
  const std::span<const Value> values_;
  std::multimap<isa::InstructionIndex, size_t> asked_;
  std::vector<State> starts_;
  std::vector<uint8_t> answers_;
};

}  // namespace

std::vector<uint8_t> Destinations(const cfg::Graph& graph, std::span<const Value> values) {
  return values.empty() ? std::vector<uint8_t>() : Solver(graph, values).Solve();
}

}  // namespace wavegate::flow
