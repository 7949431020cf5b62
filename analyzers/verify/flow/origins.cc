#include "analyzers/verify/flow/origins.h"

#include <algorithm>

#include "analyzers/static/cfg/dataflow.h"

namespace wavegate::flow {
namespace {

using isa::Instruction;
using isa::RegisterAccess;

constexpr int kFirstArgumentBit = 2;
constexpr int kArgumentBits = 62;
constexpr size_t kMostStateWords = 16 << 20;
constexpr int kWorkItemRegisters = 3;
constexpr int kTrapRegisters = 16;

size_t RegistersNamed(const cfg::Graph& graph) {
  if (std::ranges::any_of(graph.nodes, [](const cfg::Node& node) { return node.mode.banks != 0; }))
    return isa::kRegisters;
  int end = isa::kVgpr0 + kWorkItemRegisters;
  for (const Instruction* instruction : graph.program->instructions) {
    for (const RegisterAccess& access : instruction->accesses) end = std::max(end, access.reg.end());
  }
  return end;
}

uint64_t ImmediateOffset(const Instruction& load) {
  const int8_t at = load.memory_operands.offset;
  const bool is_immediate = at != isa::MemoryOperands::kAbsent && load.operands[at].IsInteger();
  return load.Get(isa::Modifier::kOffset) + (is_immediate ? load.operands[at].value : 0);
}

struct Analysis {
  using State = std::vector<Origins>;

  State Start() const {
    State state(registers);
    std::fill_n(state.begin() + isa::kVgpr0, kWorkItemRegisters, kWave);
    // One of these holds the wave's number.
    std::fill_n(state.begin() + isa::kTtmp0, kTrapRegisters, kWave);
    return state;
  }

  static bool Join(State& into, const State& from, bool /*closes_loop*/) {
    Origins added = 0;
    for (size_t i = 0; i < into.size(); ++i) {
      added |= from[i] & ~into[i];
      into[i] |= from[i];
    }
    return added != 0;
  }

  void Transfer(cfg::NodeId id, State& state) {
    const cfg::Node& node = graph.nodes[id];
    for (isa::InstructionIndex index = node.begin; index < node.end; ++index) {
      const Instruction& instruction = (*graph.program)[index];
      if (node.mode.Skips(instruction)) continue;
      const Origins read = Read(instruction, node.mode, state);
      operands[index] |= read;
      Write(instruction, node.mode, read | (!differs.empty() && differs[index] ? kWave : 0), state);
    }
  }

  static std::span<Origins> Within(State& state, isa::RegisterRange range) {
    const size_t first = std::min<size_t>(range.first, state.size());
    return std::span(state).subspan(first, std::min<size_t>(range.count, state.size() - first));
  }

  static Origins Read(const Instruction& instruction, cfg::Mode mode, State& state) {
    Origins read = 0;
    for (const RegisterAccess& access : instruction.accesses) {
      if (access.mode != RegisterAccess::kRead) continue;
      // EXEC chooses lanes, and is no part of their values.
      const Origins mask = access.reg.Overlaps({isa::kExec, 2}) ? kWave : ~Origins{0};
      for (const Origins one : Within(state, mode.Registers(access))) read |= one & mask;
      if (mode.IsIndexed(instruction, access)) read |= kWave;
    }
    return read;
  }

  static void Write(const Instruction& instruction, cfg::Mode mode, Origins read, State& state) {
    const isa::Opcode opcode = instruction.opcode();
    if (opcode == isa::Opcode::kGetRegister || opcode == isa::Opcode::kReadClock) read |= kWave;
    const bool is_scalar_load = instruction.family == isa::Family::kScalarMemory;
    if (instruction.memory != isa::MemoryAction::kNone && !is_scalar_load) read |= kWave | kLoaded;
    const bool loads_arguments = is_scalar_load && (read & ~kWave) == 0;
    for (const RegisterAccess& access : instruction.accesses) {
      if (access.mode == RegisterAccess::kRead) continue;
      uint64_t word = loads_arguments ? ImmediateOffset(instruction) / 4 : 0;
      for (Origins& one : Within(state, mode.Registers(access))) {
        one = read | (access.halves == isa::kBothHalves ? 0 : one);
        if (loads_arguments) one |= Origins{1} << (kFirstArgumentBit + word++ % kArgumentBits);
      }
    }
  }

  const cfg::Graph& graph;
  const std::vector<bool>& differs;
  const size_t registers;
  std::vector<Origins> operands;
};

}  // namespace

std::vector<Origins> OriginsOfOperands(const cfg::Graph& graph, const std::vector<bool>& differs) {
  Analysis analysis{graph, differs, RegistersNamed(graph), std::vector<Origins>(graph.program->size())};
  if (graph.nodes.size() * analysis.registers > kMostStateWords) return {};
  cfg::Solve(graph, analysis);
  return std::move(analysis.operands);
}

}  // namespace wavegate::flow
