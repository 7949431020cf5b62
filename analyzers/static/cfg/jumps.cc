#include "analyzers/static/cfg/jumps.h"

#include <algorithm>
#include <bitset>
#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzers/static/cfg/known_values.h"

namespace wavegate::cfg {
namespace {

using isa::Flow;
using isa::InstructionIndex;

isa::RegisterRange RegisterOperand(const isa::Instruction& instruction, size_t index) {
  const bool present = index < instruction.operands.size() && instruction.operands[index].IsRegister();
  return present ? instruction.operands[index].reg : isa::RegisterRange{};
}

class Resolver {
 public:
  explicit Resolver(const isa::Program& program) : program_(program), slots_(program.size(), kNoSlot) {
    for (InstructionIndex index = 0; index < program.size(); ++index) {
      const Flow flow = program[index].flow;
      if (flow != Flow::kBranch && flow != Flow::kConditionalBranch) continue;
      if (const auto target = program.BranchTarget(index)) SlotAt(*target);
    }
  }

  std::map<InstructionIndex, Jump> Run(bool is_snippet) && {
    KnownValues at_entry;
    if (is_snippet) at_entry.SetReturnAddress(kAbiReturnAddress);
    for (const InstructionIndex entry : program_.entries) Reach(entry, at_entry);
    while (!work_.empty()) {
      const InstructionIndex begin = work_.top();
      work_.pop();
      SlotAt(begin).queued = false;
      Walk(begin, *SlotAt(begin).values);
    }
    return std::move(jumps_);
  }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  // The values at an instruction where paths meet.
  struct Slot {
    std::optional<KnownValues> values;
    bool queued = false;
  };

  Slot& SlotAt(InstructionIndex index) {
    if (slots_[index] == kNoSlot) {
      slots_[index] = static_cast<uint32_t>(states_.size());
      states_.emplace_back();
    }
    return states_[slots_[index]];
  }

  void Reach(InstructionIndex index, const KnownValues& values) {
    Slot& slot = SlotAt(index);
    if (!slot.values) {
      slot.values = values;
    } else if (!slot.values->Join(values)) {
      return;
    }
    if (!std::exchange(slot.queued, true)) work_.push(index);
  }

  void Walk(InstructionIndex index, KnownValues values) {
    while (Step(index, values) && program_.FallsThrough(index)) {
      if (slots_[++index] != kNoSlot) return Reach(index, values);
    }
  }

  // Returns whether control goes on to the next instruction.
  bool Step(InstructionIndex index, KnownValues& values) {
    const isa::Instruction& instruction = program_[index];
    switch (instruction.flow) {
      case Flow::kNext:
        values.Execute(instruction, program_.AddressAfter(index));
        return true;
      case Flow::kBranch:
      case Flow::kConditionalBranch: {
        const std::optional<bool> taken =
            instruction.flow == Flow::kBranch ? std::optional(true) : values.IsTaken(instruction);
        const auto target = program_.BranchTarget(index);
        if (target && taken != false) Reach(*target, values);
        return taken != true;
      }
      case Flow::kCall:
      case Flow::kIndirectCall:
        Call(index, values);
        return true;
      case Flow::kIndirectJump:
        JumpIndirectly(index, values);
        return false;
      case Flow::kEnd:
        return false;
    }
    return false;
  }

  void AddTargets(std::span<const uint64_t> addresses, Jump& jump) const {
    jump.unresolved |= addresses.empty();
    for (const uint64_t address : addresses) {
      const auto target = program_.IndexOf(address);
      jump.unresolved |= !target;
      if (target && std::ranges::count(jump.targets, *target) == 0) jump.targets.push_back(*target);
    }
  }

  void JumpIndirectly(InstructionIndex index, const KnownValues& values) {
    Jump& jump = jumps_[index];
    const isa::RegisterRange address = RegisterOperand(program_[index], 0);
    if (values.HoldsReturnAddress(address)) {
      jump.returns = true;
      return;
    }
    AddTargets(values.Addresses(address), jump);
    for (const InstructionIndex target : jump.targets) Reach(target, values);
  }

  void Call(InstructionIndex index, KnownValues& values) {
    const isa::Instruction& call = program_[index];
    Jump& jump = jumps_[index];
    if (call.flow == Flow::kCall) {
      AddTargets(std::array{program_.AddressAfter(index) + call.branch_offset}, jump);
    } else {
      AddTargets(values.Addresses(RegisterOperand(call, 1)), jump);
    }
    const isa::RegisterRange link = RegisterOperand(call, 0);
    // A jump to an outer caller's return address is no return from this call.
    KnownValues within = values;
    within.ForgetReturnAddresses();
    within.SetReturnAddress(link);
    ScalarSet clobbered;
    for (const InstructionIndex target : jump.targets) {
      Reach(target, within);
      clobbered |= Clobbers(target, link);
    }
    // Compiled code reuses an address across a call only from a register that the callee restores.
    const auto is_compiled = [&](InstructionIndex target) { return FollowsCompilerAbi(program_, target); };
    if (link == kAbiReturnAddress && std::ranges::all_of(jump.targets, is_compiled)) {
      values.ForgetAllButAddresses();
    } else {
      values.Forget(jump.unresolved ? ~ScalarSet() : clobbered);
    }
    values.Forget(link);
  }

  // The scalar registers that the function at `entry` may write.
  const ScalarSet& Clobbers(InstructionIndex entry, isa::RegisterRange link) {
    const auto [found, is_new] = clobbers_.try_emplace(std::pair(entry, link.first));
    ScalarSet& written = found->second;
    if (!is_new) return written;
    std::vector<bool> seen(program_.size());
    std::vector<InstructionIndex> stack{entry};
    while (!stack.empty()) {
      const InstructionIndex index = stack.back();
      stack.pop_back();
      if (seen[index]) continue;
      seen[index] = true;
      const isa::Instruction& instruction = program_[index];
      written |= ScalarsWritten(instruction);
      const Flow flow = instruction.flow;
      if (flow == Flow::kEnd || (flow == Flow::kIndirectJump && RegisterOperand(instruction, 0) == link)) {
        continue;
      }
      if (flow == Flow::kCall || flow == Flow::kIndirectCall || flow == Flow::kIndirectJump) {
        return written.set();
      }
      if (flow != Flow::kBranch && program_.FallsThrough(index)) stack.push_back(index + 1);
      if (flow == Flow::kNext) continue;
      if (const auto target = program_.BranchTarget(index)) stack.push_back(*target);
    }
    return written;
  }

  const isa::Program& program_;
  std::vector<uint32_t> slots_;
  std::vector<Slot> states_;
  // Lowest address first, so that straight-line code is walked once.
  std::priority_queue<InstructionIndex, std::vector<InstructionIndex>, std::greater<>> work_;
  absl::flat_hash_map<std::pair<InstructionIndex, isa::Register>, ScalarSet> clobbers_;
  std::map<InstructionIndex, Jump> jumps_;
};

}  // namespace

std::map<InstructionIndex, Jump> ResolveJumps(const isa::Program& program, bool is_snippet) {
  const bool any = std::ranges::any_of(program.instructions, [](const isa::Instruction* instruction) {
    const Flow flow = instruction->flow;
    return flow == Flow::kCall || flow == Flow::kIndirectCall || flow == Flow::kIndirectJump;
  });
  if (!any) return {};
  return Resolver(program).Run(is_snippet);
}

bool FollowsCompilerAbi(const isa::Program& program, InstructionIndex entry) {
  bool drains_loads = false;
  bool drains_lds = false;
  for (InstructionIndex index = entry; index < program.size() && program[index].is_wait; ++index) {
    drains_loads |= program[index].wait.count[isa::kVmCnt] == 0;
    drains_lds |= program[index].wait.count[isa::kLgkmCnt] == 0;
  }
  return drains_loads && drains_lds;
}

}  // namespace wavegate::cfg
