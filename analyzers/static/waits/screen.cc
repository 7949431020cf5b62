#include "analyzers/static/waits/screen.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/register_set.h"
#include "analyzers/static/cfg/dataflow.h"
#include "analyzers/static/waits/aging.h"

namespace wavegate::waits {
namespace {

using isa::Instruction;
using isa::RegisterAccess;
using isa::RegisterRange;
using isa::RegisterSet;

struct PendingResult {
  isa::RegisterRange registers;
  isa::Halves halves;
  isa::Queue queue;
  uint8_t age;
  Stretch producers;

  uint64_t Key() const {
    return uint64_t{registers.first} << 32 | uint64_t{registers.count} << 16 | halves << 8 | queue;
  }
  bool operator==(const PendingResult&) const = default;
};

// Sorted by key, with no key twice.
using PendingResults = absl::InlinedVector<PendingResult, 4>;

RegisterRange MayTouch(const Instruction& instruction, const RegisterAccess& access, cfg::Mode mode) {
  const RegisterRange registers = mode.Registers(access);
  return mode.IsIndexed(instruction, access) ? IndexedRegisters(registers, 0, isa::kRegisters) : registers;
}

bool Add(PendingResults& pending, const PendingResult& result) {
  auto* place = std::ranges::lower_bound(pending, result.Key(), {}, &PendingResult::Key);
  if (place == pending.end() || place->Key() != result.Key()) {
    pending.insert(place, result);
    return true;
  }
  const PendingResult before = *place;
  place->age = std::min(place->age, result.age);
  place->producers.Cover(result.producers);
  return *place != before;
}

class Screen {
 public:
  using State = PendingResults;

  Screen(const cfg::Graph& graph, const StaticOptions& options)
      : graph_(graph),
        rules_(isa::RulesFor(graph.program->target)),
        options_(options),
        summaries_(graph.blocks) {}

  static State Start() { return {}; }
  static bool Join(State& into, const State& from, bool /*closes_loop*/) {
    if (into == from) return false;
    bool changed = false;
    for (const PendingResult& result : from) changed |= Add(into, result);
    return changed;
  }

  void Transfer(cfg::NodeId id, State& pending) {
    const cfg::Node& node = graph_.nodes[id];
    if (LeavesAlone(node, pending)) return;
    MarkBusy(pending);
    for (isa::InstructionIndex index = node.begin; index < node.end; ++index) {
      const Instruction& instruction = (*graph_.program)[index];
      __builtin_prefetch(&(*graph_.program)[std::min(index + 8, graph_.program->size() - 1)].tickets);
      if (node.mode.Skips(instruction)) continue;
      if (instruction.is_wait || !instruction.tickets.empty()) Retire(instruction, pending);
      if (!pending.empty()) Check(instruction, node.mode, pending);
      if (!instruction.tickets.empty()) Issue(index, node.mode, pending);
    }
  }

  SuspectLoads TakeSuspects() { return std::move(suspects_); }

 private:
  // Lets a block that is entered again and again, such as an activation function, be passed in one step.
  struct Summary {
    bool was_entered = false;
    bool uses_counters = false;
    std::unique_ptr<RegisterSet> touched;
  };

  bool LeavesAlone(const cfg::Node& node, const State& pending) {
    Summary& summary = summaries_[node.block];
    if (!std::exchange(summary.was_entered, true)) return false;
    if (!summary.touched) Summarize(node, summary);
    const auto is_touched = [&](const PendingResult& load) {
      return summary.touched->Overlaps(load.registers);
    };
    return !summary.uses_counters && std::ranges::none_of(pending, is_touched);
  }

  void Summarize(const cfg::Node& node, Summary& summary) const {
    summary.touched = std::make_unique<RegisterSet>();
    for (isa::InstructionIndex index = node.begin; index < node.end && !summary.uses_counters; ++index) {
      const Instruction& instruction = (*graph_.program)[index];
      summary.uses_counters = instruction.is_wait || !instruction.tickets.empty();
      for (const RegisterAccess& access : instruction.accesses) {
        summary.touched->Add(MayTouch(instruction, access, node.mode));
      }
    }
  }

  void MarkBusy(const State& pending) {
    busy_ = {};
    for (const PendingResult& load : pending) busy_.Add(load.registers);
  }

  void Retire(const Instruction& instruction, State& pending) {
    // What back-pressure alone completes earns a note, so it has to be followed too.
    const bool trusts_pressure = options_.rely_on_back_pressure && !options_.include_info;
    if (!instruction.is_wait && !trusts_pressure) return;
    const isa::Wait wait = instruction.is_wait ? instruction.wait : rules_.BackPressure(instruction.tickets);
    const auto done = std::ranges::remove_if(
        pending, [&](const PendingResult& load) { return rules_.Completes(wait, load.queue, load.age); });
    if (done.empty()) return;
    pending.erase(done.begin(), done.end());
    MarkBusy(pending);
  }

  void Check(const Instruction& instruction, cfg::Mode mode, const State& pending) {
    for (const RegisterAccess& access : instruction.accesses) {
      const RegisterRange touched = MayTouch(instruction, access, mode);
      if (!busy_.Overlaps(touched)) continue;
      for (const PendingResult& load : pending) {
        if (load.registers.Overlaps(touched) && MayConflict(instruction, access, load)) {
          suspects_.try_emplace(load.registers.first, load.producers).first->second.Cover(load.producers);
        }
      }
    }
  }

  bool MayConflict(const Instruction& instruction, const RegisterAccess& access,
                   const PendingResult& load) const {
    if ((access.halves & load.halves) == 0) {
      return rules_.partial_registers_are_unsafe && access.mode == RegisterAccess::kWrite;
    }
    return access.mode != RegisterAccess::kLateResult || options_.include_info ||
           !LandsInOrder(rules_, instruction, load.queue);
  }

  void Issue(isa::InstructionIndex index, cfg::Mode mode, State& pending) {
    const Instruction& instruction = (*graph_.program)[index];
    for (PendingResult& load : pending) load.age = AgeAfter(rules_, instruction, load.queue, load.age);
    const RegisterAccess* result = LateResult(instruction);
    if (result == nullptr) return;
    const RegisterRange registers = mode.Registers(*result);
    for (const isa::Ticket ticket : instruction.tickets)
      Add(pending, {registers, result->halves, ticket.queue, 0, {index, index}});
    busy_.Add(registers);
  }

  const cfg::Graph& graph_;
  const isa::CounterRules& rules_;
  const StaticOptions options_;
  std::vector<Summary> summaries_;
  RegisterSet busy_;
  SuspectLoads suspects_;
};

}  // namespace

SuspectLoads ScreenLoads(const cfg::Graph& graph, const StaticOptions& options) {
  Screen screen(graph, options);
  cfg::Solve(graph, screen);
  return screen.TakeSuspects();
}

}  // namespace wavegate::waits
