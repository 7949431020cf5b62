#include "analyzers/isa/wait_operands.h"

#include "analyzers/isa/wait_states.h"

namespace wavegate::isa {
namespace {

void ReadDependencyFields(Instruction& instruction) {
  if (!instruction.operands.empty()) return;
  int64_t bits = 0;
  for (const AluCounter& field : {kVaVdst, kVaSdst, kVaSsrc, kHoldCnt, kVmVsrc, kVaVcc, kSaSdst}) {
    bits |= (instruction.Get(field.modifier, field.limit) & field.limit) << field.shift;
  }
  instruction.operands.push_back({.kind = Operand::kLiteral, .value = bits});
}

class WaitBuilder {
 public:
  WaitBuilder(const Target& target, Wait& wait) : target_(target), rules_(RulesFor(target)), wait_(wait) {}

  void Require(Counter counter, int64_t value) {
    if (value >= 0 && value < rules_.counters[counter].limit)
      wait_.Require(counter, static_cast<uint8_t>(value));
  }

  // False if no counter has that name.
  bool RequireNamed(std::string_view name, int64_t value) {
    for (int counter = 0; counter < kCounters; ++counter) {
      if (rules_.counters[counter].name != name) continue;
      Require(static_cast<Counter>(counter), value);
      return true;
    }
    return false;
  }

  void Drain() {
    for (int counter = 0; counter < kCounters; ++counter) Require(static_cast<Counter>(counter), 0);
  }

  // The raw immediate of s_waitcnt.
  void RequirePacked(int64_t bits) {
    const bool gfx11 = target_.has().encodings >= Encodings::kGfx11;
    Require(kVmCnt, gfx11 ? bits >> 10 & 63 : (bits & 15) | (bits >> 10 & 48));
    Require(kLgkmCnt, bits >> (gfx11 ? 4 : 8) & rules_.counters[kLgkmCnt].limit);
    Require(kExpCnt, bits >> (gfx11 ? 0 : 4) & 7);
  }

 private:
  const Target& target_;
  const CounterRules& rules_;
  Wait& wait_;
};

}  // namespace

void ReadWait(const Target& target, Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  if (name == "s_wait_alu" || name == "s_waitcnt_depctr") {
    ReadDependencyFields(instruction);
    return;
  }
  if (name == "s_wait_event") return;
  instruction.is_wait = true;
  WaitBuilder wait(target, instruction.wait);
  const auto& operands = instruction.operands;
  const int64_t value =
      !operands.empty() && operands.back().IsInteger() ? operands.back().value & 0xffff : -1;

  if (name == "s_wait_idle" || (name == "s_waitcnt" && RulesFor(target).has_wait_for_each_counter)) {
    wait.Drain();
  } else if (name == "s_waitcnt") {
    for (const ModifierValue& field : instruction.modifiers) {
      if (!wait.RequireNamed(NameOf(field.modifier), field.value)) instruction.family = Family::kUnknown;
    }
    if (value >= 0) wait.RequirePacked(value);
  } else if (name == "s_wait_loadcnt_dscnt" || name == "s_wait_storecnt_dscnt") {
    wait.Require(name == "s_wait_loadcnt_dscnt" ? kVmCnt : kStoreCnt, value >> 8 & 63);
    wait.Require(kLgkmCnt, value & 63);
  } else if (operands.empty() || !operands[0].IsRegister()) {
    // With a register, the count is only known at run time and proves nothing.
    wait.RequireNamed(name.substr(name.rfind('_') + 1), value);
  }
}

}  // namespace wavegate::isa
