#include "analyzers/static/lds/explorer.h"

#include <algorithm>
#include <memory>
#include <random>
#include <utility>

#include "analyzers/static/lds/agenda.h"
#include "analyzers/static/lds/loops.h"
#include "analyzers/static/lds/stepper.h"

namespace wavegate::lds {
namespace {

using cfg::Edge;
using cfg::NodeId;

// Waves that may each go their own way to a barrier, before the combinations are too many.
constexpr size_t kMostIndependentWaves = 4;
// When sampling.
constexpr uint32_t kSampledTripsOfOpenLoop = 3;
constexpr uint32_t kSampledTripsOfFixedLoop = 160;

class Explorer {
 public:
  // With `others`, it follows one wave of that state up to `meeting`.
  explicit Explorer(Context& context, const State* others = nullptr, NodeId meeting = kNoNode)
      : context_(context),
        slice_(context.slice),
        layout_(slice_.layout()),
        algebra_(context.tables.algebra),
        stepper_(context.stepper),
        others_(others),
        meeting_(meeting) {}

  void Run(State first) {
    agenda_.AddForked(std::make_unique<State>(std::move(first)));
    while (!context_.is_out_of_steps && !agenda_.empty()) Advance(agenda_.TakeNext());
  }

 private:
  const Wave* NextWave(const State& state) const { return agenda_.NextWave(state); }

  // Runs a state until it forks, ends, or must wait for others that may meet it.
  void Advance(StatePointer state) {
    for (const Wave* next = NextWave(*state); next != nullptr;) {
      stepper_.CountWork(state->waves.size());
      if (context_.IsSpent()) {
        context_.is_out_of_steps = true;
        context_.shortfall = {Shortfall::kOutOfSteps, slice_[next->at].index};
        return;
      }
      if (!(next->status == Wave::kRunning ? RunGroup(state, next->at) : CloseLoop(*state, *next))) return;
      if (others_ != nullptr && HasLeftRegion(*state)) return;
      if (NextWave(*state) == nullptr) PassBarrier(*state);
      next = NextWave(*state);
      if (next != nullptr && !agenda_.IsFirst(*next)) return agenda_.Queue(std::move(state));
    }
  }

  void PassBarrier(State& state) {
    const NamedBarriers::Progress progress = stepper_.named_barriers().Release(state);
    if (progress == NamedBarriers::kLost) {
      const auto stopped = std::ranges::find(state.waves, Wave::kAtBarrier, &Wave::status);
      if (stopped != state.waves.end())
        context_.shortfall = {Shortfall::kNamedBarrier, slice_[stopped->at - 1].index};
    }
    if (progress != NamedBarriers::kNoneWaits) return;
    for (Wave& wave : state.waves) {
      if (wave.status == Wave::kEnded && std::exchange(wave.has_signalled, false)) {
        wave.accesses.PassBarrier();
        wave.accesses.End(false);
        continue;
      }
      wave.accesses.PassBarrier();
      wave.has_signalled = false;
      if (wave.status == Wave::kAtBarrier) wave.status = Wave::kRunning;
    }
    state.recent_choices = 0;
  }

  // ---- Loops.

  State::Loop& LoopOf(State& state, NodeId head) const {
    const auto found = std::ranges::find(state.loops, head, &State::Loop::head);
    if (found != state.loops.end()) return *found;
    return state.loops.emplace_back(State::Loop{
        head,
        std::make_shared<LoopHistory>(LoopHistory{algebra_.size(), layout_.nodes[head].loop_has_barrier})});
  }

  bool IsInLoop(Position at, NodeId head) const {
    return at >= slice_.StartOf(head) && at <= slice_.EndOf(layout_.nodes[head].loop_last);
  }

  // Returns whether the state needs another trip.
  bool CloseLoop(State& state, const Wave& first) {
    const NodeId head = slice_[first.at].node;
    const bool all_go_on = layout_.nodes[head].loop_has_barrier;
    State::Loop& loop = LoopOf(state, head);
    if (context_.samples) {
      state.has_repeated |= loop.history->is_open_ended;
      if (++loop.trips > (loop.history->is_open_ended ? kSampledTripsOfOpenLoop : kSampledTripsOfFixedLoop))
        return false;
    } else {
      stepper_.CountWork(state.Size() / 2);
      loop.history->is_hurried = context_.IsHurried();
      if (!NeedsAnotherTrip(algebra_, slice_, context_.tables.accesses, *loop.history, state)) return false;
    }
    for (Wave& wave : state.waves) {
      if (wave.status == Wave::kAtLoopHead && (all_go_on || slice_[wave.at].node == head))
        wave.status = Wave::kRunning;
    }
    state.recent_choices = 0;
    return true;
  }

  // Returns whether the branch can leave a loop.
  bool MarkLoopsLeft(State& state, NodeId node, bool LoopHistory::* mark) const {
    bool leaves_loop = false;
    for (NodeId head = layout_.nodes[node].loop; head != kNoNode; head = layout_.nodes[head].outer_loop) {
      const auto leaves = [&](Edge edge) { return !IsInLoop(slice_.StartOf(edge.to), head); };
      if (std::ranges::none_of(layout_.graph.EdgesOf(node), leaves)) break;
      (*LoopOf(state, head).history).*mark = leaves_loop = true;
    }
    return leaves_loop;
  }

  // Assembly tests a count against 0 as unsigned, and then its counter as signed. No count reaches 2^31.
  void AssumeCountIsPositive(State& state, Value condition) {
    const Term& test = algebra_[condition.term];
    if (test.kind != Term::kStep || test.step.primitive != isa::Primitive::kLess || !test.step.is_signed)
      return;
    const Value count = test.operands[1];
    if (Reader(algebra_, state.assumptions).RangeOf(count) == Range::Between(1, UINT32_MAX))
      Assume(algebra_, count, Range::Between(1, INT32_MAX), state.assumptions);
  }

  void NoteUnknownBranch(State& state, NodeId node, Value taken) {
    const bool leaves_loop = MarkLoopsLeft(state, node, &LoopHistory::is_open_ended);
    const uint8_t origins = algebra_[taken.term].origins;
    if ((origins & Term::kOtherAxes) != 0) context_.observer.SeesOtherAxes();
    // A wait may share its head with the loop around it, and then its branch leaves neither.
    const bool goes_back = std::ranges::any_of(
        layout_.graph.EdgesOf(node), [&](Edge edge) { return edge.to == layout_.nodes[node].loop; });
    if ((origins & Term::kLdsAtomic) != 0 ||
        ((leaves_loop || goes_back) && (origins & Term::kPolledLds) != 0))
      context_.observer.SeesPolling();
  }

  // ---- Branches.

  void GoTo(State& state, Wave& wave, NodeId node) const {
    const Position from = std::exchange(wave.at, slice_.StartOf(node));
    if (wave.at == kNowhere) {
      wave.status = Wave::kEnded;
      wave.accesses.End(wave.has_signalled);
    } else if (node == meeting_ || layout_.nodes[node].loop_last == kNoNode) {
      return;
    } else if (wave.at <= from) {
      wave.status = Wave::kAtLoopHead;
    } else {
      // Each entry has a history of its own, so that an outer loop's trips do not blur each other in it.
      const auto old = std::ranges::find(state.loops, node, &State::Loop::head);
      if (old != state.loops.end()) state.loops.erase(old);
      LoopOf(state, node);
    }
  }

  void Follow(State& state, Wave& wave, const Edge* edge) {
    if (edge != nullptr && edge->kind == Edge::kOpaque) {
      context_.shortfall = {Shortfall::kCodeNotFollowed, slice_[wave.at].index};
      edge = nullptr;
    }
    GoTo(state, wave, edge == nullptr ? kNoNode : edge->to);
  }

  // Returns whether `state` goes on. If not, its successors have been put on the agenda.
  bool RunGroup(StatePointer& state, Position at) {
    Group group;
    for (Wave& wave : state->waves) {
      if (wave.status == Wave::kRunning && wave.at == at) group.push_back(&wave);
    }
    if (const std::optional<Value> split = stepper_.Run(*state, group, others_)) {
      Fork(std::move(state), std::array{*split}, /*simplifies=*/true);
      return false;
    }
    if (HasStopped(group)) return true;
    const Step& last = slice_[group[0]->at];
    const std::span<const Edge> edges = layout_.graph.EdgesOf(last.node);
    if (last.kind == Step::kSkip) {
      for (Wave* wave : group) GoTo(*state, *wave, layout_.nodes[last.node].meeting);
      return true;
    }
    if (last.bypass) {
      const auto has_passed = [&](Wave* wave) { return TakeBypass(*state, *wave, last); };
      group.erase(std::remove_if(group.begin(), group.end(), has_passed), group.end());
      if (group.empty()) return true;
    }
    if (!edges.empty() && (edges[0].kind == Edge::kIfTrue || edges[0].kind == Edge::kIfFalse))
      return Branch(state, group, last.node);
    if (edges.size() > 1) return JumpIndirectly(state, group, last.node);
    for (Wave* wave : group) Follow(*state, *wave, edges.empty() ? nullptr : edges.data());
    return true;
  }

  // Returns false if the wave cannot go that way.
  bool TakeBypass(State& state, Wave& wave, const Step& branch) {
    const isa::CounterRules& rules = RulesFor(slice_.program().target);
    const auto is_affected = [&](const OpenAccesses::Entry& entry) {
      return (branch.bypass->counters >> rules.queues[entry.queue].counter & 1) != 0;
    };
    if (std::ranges::any_of(wave.accesses.pending(), is_affected)) {
      const Value taken = Reader(algebra_, state.assumptions).Simplify(stepper_.IsTaken(wave));
      const uint32_t wanted = branch.bypass->is_taken ? 1 : 0;
      if (taken.Is(1 - wanted)) return false;
      if (context_.samples) {
        Witness witness = state.witness;
        if (!witness.Require(algebra_, taken, wanted)) return false;
        state.witness = std::move(witness);
      }
    }
    GoTo(state, wave, layout_.nodes[branch.node].meeting);
    return true;
  }

  // The first of the conditions that a choice between booleans is made of.
  Value FirstCondition(Value boolean, Reader& reader) const {
    for (;;) {
      const Term& term = algebra_[boolean.term];
      const bool is_multiple = term.kind == Term::kSum && term.operands[1].term == 0 &&
                               algebra_[term.operands[0].term].range.IsBoolean();
      const bool is_select = term.kind == Term::kStep && term.step.primitive == isa::Primitive::kSelect;
      if (!is_multiple && !is_select) return boolean;
      const Value inner = is_select ? term.operands[2] : Value{term.operands[0].term};
      if (reader.RangeOf(inner).IsSingle()) return boolean;
      boolean = inner;
    }
  }

  bool Branch(StatePointer& state, const Group& group, NodeId node) {
    Reader reader(algebra_, state->assumptions);
    absl::InlinedVector<Value, 16> taken;
    absl::InlinedVector<Value, 4> conditions;
    for (Wave* wave : group) {
      const Value is_taken = stepper_.IsTaken(*wave);
      if (is_taken.IsConstant()) MarkLoopsLeft(*state, node, &LoopHistory::has_fixed_exit);
      taken.push_back(reader.Simplify(is_taken));
      if (taken.back().IsConstant()) continue;
      const Value condition = FirstCondition(taken.back(), reader);
      if (std::ranges::count(conditions, condition) == 0) conditions.push_back(condition);
      NoteUnknownBranch(*state, node, taken.back());
    }
    const bool alone = conditions.size() > 1 && !context_.samples && CanFollowAlone(node);
    if (!conditions.empty() && !alone) {
      const isa::Instruction& branch = slice_.program()[slice_[group[0]->at].index];
      if (conditions.size() > kMostIndependentWaves && !context_.samples)
        context_.shortfall = {Shortfall::kWavesDiverge, slice_[group[0]->at].index};
      if (context_.is_thorough) AssumeCountIsPositive(*state, conditions[0]);
      const bool together = context_.samples || conditions.size() > kMostIndependentWaves;
      Fork(std::move(state), std::span(conditions).first(together ? conditions.size() : 1),
           branch.operation->condition.tested == isa::BranchCondition::kExec);
      return false;
    }
    const std::span<const Edge> edges = layout_.graph.EdgesOf(node);
    for (size_t member = 0; member < group.size(); ++member) {
      if (!taken[member].IsConstant()) {
        FollowAlone(*state, *group[member], node);
        continue;
      }
      const auto edge =
          std::ranges::find(edges, taken[member].Is(0) ? Edge::kIfFalse : Edge::kIfTrue, &Edge::kind);
      Follow(*state, *group[member], edge == edges.end() ? nullptr : &*edge);
    }
    return true;
  }

  bool JumpIndirectly(StatePointer& state, const Group& group, NodeId node) {
    if (state->waves.size() > 1 && !context_.samples) {
      if (CanFollowAlone(node)) {
        for (Wave* wave : group) FollowAlone(*state, *wave, node);
        return true;
      }
      context_.shortfall = {Shortfall::kWavesDiverge, slice_[group[0]->at].index};
    }
    for (const Edge& edge : layout_.graph.EdgesOf(node)) {
      auto copy = std::make_unique<State>(*state);
      for (const Wave* wave : group) Follow(*copy, copy->waves[wave - state->waves.data()], &edge);
      if (others_ != nullptr && HasLeftRegion(*copy)) continue;
      if (NextWave(*copy) == nullptr) PassBarrier(*copy);
      if (NextWave(*copy) != nullptr) agenda_.Queue(std::move(copy));
    }
    return false;
  }

  // Makes a state in which all the conditions hold and one in which none does. A sample also gets the mixture
  // that its witness gives.
  void Fork(StatePointer state, std::span<const Value> conditions, bool simplifies) {
    std::vector<std::vector<uint32_t>> outcomes = {std::vector<uint32_t>(conditions.size(), 1),
                                                   std::vector<uint32_t>(conditions.size(), 0)};
    if (context_.samples) {
      std::vector<uint32_t> mixture;
      for (const Value condition : conditions) mixture.push_back(state->witness.ValueOf(algebra_, condition));
      if (std::ranges::count(outcomes, mixture) == 0) outcomes.push_back(std::move(mixture));
    }
    stepper_.CountWork(outcomes.size() * state->waves.size() * (context_.samples ? 50 : 5));
    std::vector<StatePointer> children;
    while (children.size() + 1 < outcomes.size()) children.push_back(std::make_unique<State>(*state));
    children.push_back(std::move(state));
    for (size_t number = 0; number < outcomes.size(); ++number) {
      const std::vector<uint32_t>& outcome = outcomes[number];
      StatePointer& child = children[number];
      bool is_possible = true;
      for (size_t i = 0; i < conditions.size() && is_possible; ++i) {
        is_possible = Assume(algebra_, conditions[i], Range::Of(outcome[i]), child->assumptions) &&
                      (!context_.samples || child->witness.Require(algebra_, conditions[i], outcome[i]));
        child->recent_choices += (2 * uint64_t{conditions[i].term} + outcome[i]) * 0x9e3779b97f4a7c15 >> 7;
      }
      stepper_.CountWork(child->witness.TakeWork());
      if (!is_possible) continue;
      if (simplifies) stepper_.SimplifyRegisters(*child);
      child->draw = context_.random();
      agenda_.AddForked(std::move(child));
    }
  }

  // ---- One wave alone. Between two barriers, waves do not depend on each other.

  bool CanFollowAlone(NodeId node) const {
    const auto reaches_barrier = [&](Edge edge) { return layout_.nodes[edge.to].reaches_barrier; };
    return layout_.nodes[node].meeting != kNoNode ||
           std::ranges::none_of(layout_.graph.EdgesOf(node), reaches_barrier);
  }

  // A wave that may end on the way is taken to go on, which hides none of its accesses.
  void FollowAlone(State& state, Wave& wave, NodeId node) {
    const NodeId meeting = layout_.nodes[node].meeting;
    Explorer alone(context_, &state, meeting);
    alone.Run({.waves = {wave}, .assumptions = state.assumptions});
    if (alone.arrived_) {
      wave.values = std::move(alone.arrived_->waves[0].values);
      wave.accesses = std::move(alone.arrived_->waves[0].accesses);
    }
    wave.accesses.Join(alone.of_ended_);
    GoTo(state, wave, alone.arrived_ ? meeting : kNoNode);
  }

  bool HasLeftRegion(State& state) {
    const Wave& wave = state.waves[0];
    if (wave.status == Wave::kEnded) {
      of_ended_.Join(wave.accesses);
    } else if (wave.at != slice_.StartOf(meeting_)) {
      return false;
    } else if (arrived_) {
      agenda_.Meet(*arrived_, state);
    } else {
      arrived_ = std::move(state);
    }
    return true;
  }

  Context& context_;
  Slice& slice_;
  const Layout& layout_;
  Algebra& algebra_;
  Stepper& stepper_;
  const State* const others_;
  const NodeId meeting_;
  Agenda agenda_{context_};
  std::optional<State> arrived_;
  OpenAccesses of_ended_;
};

}  // namespace

Explored Explore(Slice& slice, const Workgroup& workgroup, Strategy strategy, Tables& tables,
                 Observer& observer) {
  Context context{slice,
                  tables,
                  observer,
                  Stepper(slice, workgroup, strategy, tables, observer),
                  strategy.sample_seed.has_value(),
                  strategy.is_thorough,
                  strategy.most_work,
                  std::mt19937(strategy.sample_seed.value_or(0))};
  const NodeId entry = slice.layout().graph.entries[workgroup.entry];
  if (slice.StartOf(entry) != kNowhere) Explorer(context).Run(context.stepper.FirstState(entry));
  return {context.shortfall, context.stepper.work()};
}

}  // namespace wavegate::lds
