#include <bit>
#include <string>

#include "analyzers/isa/wait_states.h"
#include "analyzers/static/waits/checks.h"
#include "analyzers/static/waits/shared_register.h"

namespace wavegate::waits {
namespace {

using isa::Filler;
using isa::Instruction;
using isa::RegisterRange;
using isa::WaitStateRule;

constexpr int kLongestNop = 16;

class DistanceTracker final : public paths::Tracker {
 public:
  explicit DistanceTracker(const isa::Target& target)
      : target_(target), counts_wait_states_(target.has().wait_states), rules_(isa::WaitStateRules()) {}

  bool Issues(const paths::Place& place) const override { return place.instruction.timing.opens != 0; }
  uint64_t Start(const paths::Place& issue) const override {
    return std::bit_cast<uint64_t>(Distance{issue.mode});
  }

  bool Step(const Instruction& producer, uint64_t& state, const paths::Place& place,
            paths::Seen& seen) const override {
    auto between = std::bit_cast<Distance>(state);
    const Instruction& instruction = place.instruction;
    if (const uint64_t rules = producer.timing.opens & instruction.timing.closes) {
      Check(producer, rules, place, between, seen);
      if (TakesOver(producer, between.mode, place)) return false;
    }
    if (counts_wait_states_) {
      between.filled += instruction.timing.wait_states;
    } else if (Is(instruction, isa::kValu)) {
      ++between.filled;
      between.has_real_valu |= !Is(instruction, isa::kValuNop);
      if (Is(instruction, isa::kTranscendental)) ++between.transcendentals;
    } else if (Is(instruction, isa::kVectorMemory) || isa::kVaVdst.WaitIn(instruction) == 0) {
      between.is_drained = true;
    }
    state = std::bit_cast<uint64_t>(between);
    return between.filled < producer.timing.reach ||
           (Is(instruction, isa::kValuNop) && AwaitsRealValu(producer, state));
  }

 private:
  // What lies between the producer and the current place.
  struct Distance {
    cfg::Mode mode;  // The producer's.
    // Wait states on gfx9, and VALU instructions on later targets.
    uint8_t filled = 0;
    uint8_t transcendentals = 0;
    bool has_real_valu = false;
    bool is_drained = false;
  };

  struct Breach {
    const WaitStateRule* rule = nullptr;
    int needed = 0;
    int missing = 0;
    RegisterRange registers;
  };

  // No number of v_nop ends the hazard of a v_cmpx.
  bool AwaitsRealValu(const Instruction& producer, uint64_t& state) const {
    auto between = std::bit_cast<Distance>(state);
    if (counts_wait_states_ || between.has_real_valu || !producer.Writes({isa::kExec, 1})) return false;
    between.filled = 0;
    state = std::bit_cast<uint64_t>(between);
    return true;
  }

  // The next link of an accumulation chain has the same hazards, and is nearer to whatever follows.
  static bool TakesOver(const Instruction& producer, cfg::Mode mode, const paths::Place& place) {
    const Instruction& next = place.instruction;
    if (Is(producer, isa::kDotProduct) && producer.operation == next.operation && !producer.second) {
      return producer.destinations == 1 && next.destinations == 1 &&
             producer.operands[0].reg == next.operands[0].reg;
    }
    if (!Is(producer, isa::kMatrixUnit) || producer.traits != next.traits || mode.Key() != place.mode.Key() ||
        producer.timing.passes != next.timing.passes || producer.operands.size() != 4 ||
        next.operands.size() != 4) {
      return false;
    }
    const RegisterRange result = producer.operands[0].reg;
    const bool reads_nothing_else = !producer.operands[3].IsRegister() || producer.operands[3].reg == result;
    return next.operands[0].reg == result && reads_nothing_else && producer.operation->matrix.is_mfma;
  }

  static int Missing(Filler filler, int needed, const Distance& between) {
    if (filler == Filler::kRealValu) return between.has_real_valu ? 0 : needed;
    if (filler == Filler::kValuOrDrain && (between.is_drained || between.transcendentals >= 2)) return 0;
    return needed - between.filled;
  }

  void Check(const Instruction& producer, uint64_t rules, const paths::Place& place, Distance& between,
             paths::Seen& seen) const {
    Breach worst;
    for (; rules != 0; rules &= rules - 1) {
      const WaitStateRule& rule = rules_[std::countr_zero(rules)];
      if (between.filled >= rule.distance) continue;
      const auto weigh = [&](RegisterRange a, RegisterRange b) {
        const int needed = rule.distance_for == nullptr
                               ? rule.distance
                               : rule.distance_for({target_, producer, place.instruction, a == b});
        const int missing = Missing(rule.filler, needed, between);
        if (missing > worst.missing) worst = {&rule, needed, missing, Intersection(a, b)};
      };
      if (rule.first.roles == 0) {
        weigh({}, {});
      } else {
        ForEachOverlap({producer, between.mode, rule.first.roles},
                       {place.instruction, place.mode, rule.second.roles}, weigh);
      }
    }
    if (worst.rule == nullptr) return;
    seen.findings.push_back(Describe(worst, place.instruction));
    seen.shortfall = worst.missing;
    // Go on as if it were repaired, so that one missing s_nop is one finding.
    between.filled += worst.missing;
    between.has_real_valu = true;
  }

  std::string Remedy(const Breach& breach) const {
    if (breach.rule->filler == Filler::kValuOrDrain) return isa::kVaVdst.WaitText(target_, 0);
    if (breach.rule->filler == Filler::kRealValu) return "v_mov_b32 v0, v0";
    std::string lines;
    for (int left = breach.missing; left > 0; left -= counts_wait_states_ ? kLongestNop : 1) {
      if (!lines.empty()) lines += '\n';
      lines += counts_wait_states_ ? "s_nop " + std::to_string(std::min(left, kLongestNop) - 1) : "v_nop";
    }
    return lines;
  }

  finding::Finding Describe(const Breach& breach, const Instruction& consumer) const {
    const std::string unit = counts_wait_states_ ? " wait state" : " VALU instruction";
    return {.kind = finding::Kind::kWaitStates,
            .consumer_writes = !consumer.Reads(breach.registers),
            .registers = breach.registers,
            .required_instruction = Remedy(breach),
            .explanation = std::string(breach.rule->cause) + ": " + std::to_string(breach.needed) + unit +
                           (breach.needed == 1 ? "" : "s") + " must lie between them, and this path has " +
                           std::to_string(breach.needed - breach.missing) + ".",
            .rule = breach.rule->cause};
  }

  const isa::Target& target_;
  const bool counts_wait_states_;
  const std::span<const WaitStateRule> rules_;
};

}  // namespace

void CheckDistances(paths::Search& search, finding::Findings& out) {
  search.Run(DistanceTracker(search.graph().program->target), out);
}

}  // namespace wavegate::waits
