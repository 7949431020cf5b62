#include "analyzers/races/swaps.h"

#include <algorithm>
#include <vector>

#include "analyzers/races/derived.h"

namespace wavegate::races {
namespace {

using isa::Flow;
using isa::Instruction;
using isa::InstructionIndex;

// TensileLite loads a whole batch of elements ahead of the first swap.
constexpr size_t kMostInstructionsFollowed = 8192;

bool MayShareMemory(const Instruction& a, const Instruction& b) {
  using enum isa::Family;
  return a.family == kFlat || b.family == kFlat || (a.family == kLds) == (b.family == kLds);
}

bool ReachesSwap(const isa::Program& program, InstructionIndex read) {
  struct State {
    Derived derived;
    bool decided_branch = false;
  };
  absl::flat_hash_map<InstructionIndex, State> states;
  std::vector<InstructionIndex> work;
  const auto reach = [&](InstructionIndex at, const State& state) {
    const auto [entry, is_new] = states.try_emplace(at, state);
    State& known = entry->second;
    const bool decides = state.decided_branch && !std::exchange(known.decided_branch, true);
    if (known.derived.Join(state.derived) || decides || is_new) work.push_back(at);
  };
  if (program.FallsThrough(read)) reach(read + 1, {Derived(program[read])});
  for (size_t next = 0; next < std::min(work.size(), kMostInstructionsFollowed); ++next) {
    const InstructionIndex at = work[next];
    const Instruction& in = program[at];
    State state = states.at(at);
    const bool is_fed = state.decided_branch || state.derived.IsReadBy(in);
    if (is_fed && in.ComparesAndSwaps() && MayShareMemory(program[read], in)) return true;
    state.decided_branch |= is_fed && in.flow == Flow::kConditionalBranch;
    state.derived.Execute(in);
    if (!state.decided_branch && state.derived.IsEmpty()) continue;
    if (const auto target = in.HasBranchOffset() ? program.BranchTarget(at) : std::nullopt)
      reach(*target, state);
    const bool goes_on = in.flow != Flow::kBranch && in.flow != Flow::kIndirectJump && in.flow != Flow::kEnd;
    if (goes_on && program.FallsThrough(at)) reach(at + 1, state);
  }
  return false;
}

}  // namespace

SwapFeeders::SwapFeeders(const isa::Program& program)
    : program_(program), has_swaps_(std::ranges::any_of(program.instructions, [](const Instruction* in) {
        return in->ComparesAndSwaps();
      })) {}

bool SwapFeeders::Feeds(InstructionIndex read) {
  if (!has_swaps_) return false;
  const auto [entry, is_new] = known_.try_emplace(read);
  if (is_new) entry->second = ReachesSwap(program_, read);
  return entry->second;
}

}  // namespace wavegate::races
