// Picks the producers that deserve a Search.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyzers/static/cfg/dataflow.h"
#include "analyzers/static/paths/tracker.h"

namespace wavegate::paths {

// Every instruction for which the tracker's Issues holds somewhere.
Producers AllProducers(const cfg::Graph& graph, const Tracker& tracker);

// Runs a tracker over all of its operations at once, in one dataflow pass that keeps no paths and no facts.
// It suits operations that are over within a few instructions. It is a template so that Step is inlined.
template <typename ConcreteTracker>
class SuspectFinder {
 public:
  struct Flight {
    isa::InstructionIndex producer;
    uint64_t state;
    auto operator<=>(const Flight&) const = default;
  };
  // Sorted, with none twice.
  using State = absl::InlinedVector<Flight, 2>;

  SuspectFinder(const cfg::Graph& graph, const ConcreteTracker& tracker)
      : graph_(graph),
        program_(*graph.program),
        tracker_(tracker),
        issued_(graph.blocks),
        is_suspect_(program_.size()),
        steps_(kSpareSteps + kStepsPerInstruction * program_.size()) {}

  // The producers for which the tracker sees anything, and those that proved too costly to clear here.
  Producers Run() && {
    cfg::Solve(graph_, *this);
    std::ranges::sort(suspects_);
    return std::move(suspects_);
  }

  static State Start() { return {}; }

  static bool Join(State& into, const State& from, bool /*closes_loop*/) {
    const size_t before = into.size();
    for (const Flight& flight : from) Add(flight, into);
    return into.size() != before;
  }

  void Transfer(cfg::NodeId id, State& flights) {
    const cfg::Node& node = graph_.nodes[id];
    State leaving = IssuedIn(node);
    for (Flight flight : flights) Carry(flight, node, node.begin, leaving);
    flights = std::move(leaving);
  }

 private:
  static constexpr int64_t kSpareSteps = 1'000'000;
  static constexpr int64_t kStepsPerInstruction = 500;
  static constexpr size_t kMostFlights = 256;

  static void Add(const Flight& flight, State& flights) {
    const auto* place = std::ranges::lower_bound(flights, flight);
    if (place == flights.end() || *place != flight) flights.insert(place, flight);
  }

  // The block's own operations that outlive it. They are the same in every calling context.
  const State& IssuedIn(const cfg::Node& node) {
    std::optional<State>& issued = issued_[node.block];
    if (issued) return *issued;
    issued.emplace();
    for (isa::InstructionIndex index = node.begin; index < node.end; ++index) {
      const Place place{index, program_[index], node.mode};
      if (tracker_.Issues(place) && !node.mode.Skips(place.instruction)) {
        Carry({index, tracker_.Start(place)}, node, index + 1, *issued);
      }
    }
    return *issued;
  }

  void Carry(Flight flight, const cfg::Node& node, isa::InstructionIndex from, State& leaving) {
    if (is_suspect_[flight.producer]) return;
    const isa::Instruction& producer = program_[flight.producer];
    for (isa::InstructionIndex index = from; index < node.end; ++index) {
      const Place place{index, program_[index], node.mode};
      if (node.mode.Skips(place.instruction)) continue;
      const bool goes_on = tracker_.Step(producer, flight.state, place, seen_);
      if (!seen_.empty() || --steps_ < 0) return Suspect(flight.producer);
      if (!goes_on) return;
    }
    if (leaving.size() >= kMostFlights) return Suspect(flight.producer);
    Add(flight, leaving);
  }

  void Suspect(isa::InstructionIndex producer) {
    is_suspect_[producer] = true;
    suspects_.push_back(producer);
    seen_ = {};
  }

  const cfg::Graph& graph_;
  const isa::Program& program_;
  const ConcreteTracker& tracker_;
  std::vector<std::optional<State>> issued_;
  std::vector<bool> is_suspect_;
  Producers suspects_;
  Seen seen_;
  int64_t steps_;
};

}  // namespace wavegate::paths
