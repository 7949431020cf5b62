#include "analyzers/races/polling.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/functional/function_ref.h"
#include "analyzers/races/derived.h"

namespace wavegate::races {
namespace {

using isa::Instruction;

constexpr isa::InstructionIndex kLongestPollingLoop = 48;

// Whether a loop works out the same operands on every trip: none of the registers that they come from both
// changes in the loop and carries its old value round. Those that are `exempt` may.
bool KeepsOperands(const isa::Program& program, Loop loop, isa::InstructionIndex user,
                   const Derived* exempt = nullptr) {
  std::vector<isa::Register> needed;
  const auto need_sources = [&](const Instruction& in) {
    for (const isa::RegisterAccess& source : in.accesses) {
      if (source.mode != isa::RegisterAccess::kRead || source.reg.first == isa::kExec) continue;
      for (int reg = source.reg.first; reg < source.reg.end(); ++reg) needed.push_back(reg);
    }
  };
  need_sources(program[user]);
  if (exempt != nullptr) std::erase_if(needed, [&](isa::Register reg) { return exempt->Has(reg); });
  for (isa::InstructionIndex at = user; at-- > loop.first;) {
    if (std::erase_if(needed, [&](isa::Register reg) { return program[at].Writes({reg, 1}); }) > 0)
      need_sources(program[at]);
  }
  for (isa::InstructionIndex at = loop.first; at <= loop.last; ++at) {
    if (std::ranges::any_of(needed, [&](isa::Register reg) { return program[at].Writes({reg, 1}); }))
      return false;
  }
  return true;
}

using Test = absl::FunctionRef<bool(isa::InstructionIndex, const Derived&)>;

// Whether the value read reaches a branch within a trip, by way of an instruction that `passes`.
bool DecidesBranch(const isa::Program& program, Loop loop, isa::InstructionIndex access, Test passes) {
  Derived derived(program[access]);
  bool has_passed = false;
  const isa::InstructionIndex length = loop.last + 1 - loop.first;
  for (isa::InstructionIndex step = 1; step < length; ++step) {
    const isa::InstructionIndex at = loop.first + (access - loop.first + step) % length;
    if (derived.IsReadBy(program[at])) {
      has_passed |= passes(at, derived);
      if (program[at].flow == isa::Flow::kConditionalBranch) return has_passed;
    }
    derived.Execute(program[at]);
  }
  return false;
}

isa::AluForm::Comparison ComparisonOf(const Instruction& in) { return in.operation->alu.comparison; }

bool Counts(const Instruction& in) {
  using enum isa::AtomicOperation;
  constexpr std::array kCounting = {kAdd, kSubtract, kSubtractFromData, kIncrement, kDecrement};
  return std::ranges::count(kCounting, in.operation->data.atomic) != 0;
}

FlagRole RoleOf(const isa::Program& program, isa::InstructionIndex access) {
  const Instruction& in = program[access];
  if (in.family != isa::Family::kLds || in.destinations == 0) return FlagRole::kNone;
  if (Counts(in)) {
    const Loop ahead = {access, std::min(program.size(), access + kLongestPollingLoop) - 1};
    const auto tests = [&](isa::InstructionIndex at, const Derived&) {
      return ComparisonOf(program[at]) == isa::AluForm::kEquality;
    };
    return DecidesBranch(program, ahead, access, tests) ? FlagRole::kCountsIn : FlagRole::kNone;
  }
  const std::optional<Loop> loop = ShortLoopAround(program, access);
  if (!loop || !Polls(program, *loop, access)) return FlagRole::kNone;
  // A loop that holds a barrier shares its condition through that, and must be checked for it.
  const auto is_barrier = [](const Instruction* one) { return one->barrier != isa::Barrier::kNone; };
  const auto code = std::span(program.instructions).subspan(loop->first, loop->last - loop->first);
  return std::ranges::any_of(code, is_barrier) ? FlagRole::kNone : FlagRole::kPolls;
}

}  // namespace

std::optional<Loop> ShortLoopAround(const isa::Program& program, isa::InstructionIndex access) {
  for (isa::InstructionIndex last = access + 1; last < std::min(program.size(), access + kLongestPollingLoop);
       ++last) {
    if (program[last].flow != isa::Flow::kBranch && program[last].flow != isa::Flow::kConditionalBranch)
      continue;
    const auto first = program.BranchTarget(last);
    if (!first || *first > access) continue;
    if (last - *first >= kLongestPollingLoop) return std::nullopt;
    for (isa::InstructionIndex at = *first; at <= last; ++at) {
      const Instruction& in = program[at];
      if (in.memory == isa::MemoryAction::kStore && in.family != isa::Family::kLds) return std::nullopt;
    }
    return Loop{*first, last};
  }
  return std::nullopt;
}

bool Polls(const isa::Program& program, Loop loop, isa::InstructionIndex access) {
  if (!KeepsOperands(program, loop, access)) return false;
  std::optional<bool> first_comparison_is_fixed;
  const auto note = [&](isa::InstructionIndex at, const Derived& derived) {
    if (!first_comparison_is_fixed && ComparisonOf(program[at]) != isa::AluForm::kNoComparison)
      first_comparison_is_fixed = KeepsOperands(program, loop, at, &derived);
    return true;
  };
  return DecidesBranch(program, loop, access, note) && first_comparison_is_fixed.value_or(true);
}

std::vector<FlagRole> LdsFlagRoles(const isa::Program& program) {
  std::vector<FlagRole> roles;
  for (isa::InstructionIndex at = 0; at < program.size(); ++at) {
    const FlagRole role = RoleOf(program, at);
    if (role == FlagRole::kNone) continue;
    roles.resize(program.size());
    roles[at] = role;
  }
  return roles;
}

}  // namespace wavegate::races
