#include "analyzers/static/lds/witness.h"

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

namespace wavegate::lds {
namespace {

using enum isa::Primitive;

constexpr uint64_t kEvaluationsPerStep = 4;
constexpr int kMostTrials = 120;
// How many unknowns one requirement may change.
constexpr int kLongestRepair = 4;
constexpr int kMostGuesses = 100;
constexpr uint32_t kBitsOfGuess = 11;
constexpr size_t kMostProposals = 24;
constexpr int kMostStepsBack = 400;
// Terms are chains as long as the code that computes them. Past this depth the stack is at risk.
constexpr int kDeepest = 2000;

}  // namespace

class Witness::Solver {
 public:
  Solver(const Terms& terms, std::vector<Setting> settings) : terms_(terms), settings_(std::move(settings)) {}

  uint32_t Evaluate(Value value, int lane = 0) {
    return (value.term == 0 ? 0 : EvaluateTerm(value.term, lane)) + terms_.Concrete(value, lane);
  }

  // Meets `broken` and then whatever that breaks, but never at the cost of the newest requirement.
  bool Repair(std::span<const Requirement> all, const Requirement& broken, int changes, uint64_t changed) {
    std::vector<Setting> proposals;
    steps_back_ = 0;
    Propose(broken.value, broken.wanted, 0, proposals);
    const uint32_t error = Evaluate(broken.value) ^ broken.wanted;
    // Proposals that suffice by themselves come first.
    for (const bool may_repair_more : {false, true}) {
      for (const Setting proposal : proposals) {
        if (++trials_ > kMostTrials || is_too_deep_) return false;
        const Setting before = Set(proposal);
        const uint64_t touched = changed | terms_[proposal.unknown].unknowns;
        const auto next = std::find_if(all.rbegin(), all.rend(), [&](const Requirement& one) {
          return &one == &broken || (terms_[one.value.term].unknowns & touched) != 0
                     ? Evaluate(one.value) != one.wanted
                     : false;
        });
        if (next == all.rend()) return !is_too_deep_;
        const bool is_progress =
            &*next < &broken || std::popcount(Evaluate(broken.value) ^ broken.wanted) < std::popcount(error);
        if (may_repair_more && is_progress && changes < kLongestRepair &&
            Repair(all, *next, changes + 1, touched))
          return true;
        Set(before);
      }
    }
    return false;
  }

  // For where working back fails: tries plausible values for the unknowns of the newest requirement.
  bool Guess(std::span<const Requirement> all) {
    std::vector<TermId> unknowns;
    absl::flat_hash_set<TermId> seen;
    for (std::vector<TermId> open = {all.back().value.term};
         !open.empty() && std::ssize(seen) < kMostStepsBack;) {
      const TermId id = open.back();
      open.pop_back();
      if (id == 0 || !seen.insert(id).second) continue;
      if (terms_[id].IsUnknown()) {
        unknowns.push_back(id);
        continue;
      }
      for (const Value operand : terms_[id].operands) open.push_back(operand.term);
    }
    std::minstd_rand random(all.back().value.term + all.size());
    const std::vector<Setting> before = settings_;
    for (int guess = 0; guess < kMostGuesses && !unknowns.empty() && !is_too_deep_; ++guess) {
      settings_ = before;
      for (int changes = 1 + guess % kLongestRepair; changes > 0; --changes) {
        const TermId unknown = unknowns[random() % unknowns.size()];
        const uint32_t bits = 1 + random() % kBitsOfGuess;
        const uint32_t value = random() % (1U << bits);
        if (IsPossible({unknown, value})) Set({unknown, value});
      }
      if (std::all_of(all.rbegin(), all.rend(),
                      [&](const Requirement& one) { return Evaluate(one.value) == one.wanted; }))
        return true;
    }
    return false;
  }

  std::vector<Setting> TakeSettings() { return std::move(settings_); }
  uint64_t evaluated() const { return evaluated_; }
  bool is_too_deep() const { return is_too_deep_; }

 private:
  uint32_t SettingOf(TermId unknown) const {
    const auto found = std::ranges::lower_bound(settings_, unknown, {}, &Setting::unknown);
    if (found != settings_.end() && found->unknown == unknown) return found->value;
    const Term& term = terms_[unknown];
    return term.range.Contains(term.bits.must) ? term.bits.must : term.range.first;
  }

  bool IsPossible(Setting setting) const {
    const Term& term = terms_[setting.unknown];
    return term.range.Contains(setting.value) && (setting.value & ~term.bits.may) == 0 &&
           (term.bits.must & ~setting.value) == 0;
  }

  // Returns the setting that it replaces.
  Setting Set(Setting setting) {
    const Setting before{setting.unknown, SettingOf(setting.unknown)};
    auto place = std::ranges::lower_bound(settings_, setting.unknown, {}, &Setting::unknown);
    if (place == settings_.end() || place->unknown != setting.unknown)
      place = settings_.insert(place, setting);
    *place = setting;
    results_.clear();
    return before;
  }

  bool IsInMask(const Term& blend, int lane) {
    return (Evaluate(blend.operands[lane / 32]) >> lane % 32 & 1) != 0;
  }

  uint32_t EvaluateTerm(TermId id, int lane) {
    const Term& term = terms_[id];
    if (term.IsUnknown()) return SettingOf(id);
    const uint64_t key = uint64_t{id} * kMostLanes + (term.is_uniform ? 0 : lane);
    if (const auto known = results_.find(key); known != results_.end()) return known->second;
    is_too_deep_ |= depth_ == kDeepest;
    if (is_too_deep_) return 0;
    ++depth_;
    ++evaluated_;
    const uint32_t result = Compute(term, lane);
    --depth_;
    return results_[key] = result;
  }

  uint32_t Compute(const Term& term, int lane) {
    const auto operand = [&](int index) { return Evaluate(term.operands[index], lane); };
    uint32_t result = 0;
    switch (term.kind) {
      case Term::kSum:
        for (const Value addend : term.operands) result += Evaluate({addend.term}, lane) * addend.constant;
        return result;
      case Term::kChoice:
        return (operand(0) & operand(1)) | (~operand(0) & operand(2));
      case Term::kBallot:
        for (int bit = 0; bit < 32; ++bit) result |= Evaluate(term.operands[0], 32 * term.tag + bit) << bit;
        return result;
      case Term::kNoLanes:
        return (operand(0) | operand(1)) == 0 ? 1 : 0;
      case Term::kBlend:
        return operand(IsInMask(term, lane) ? 2 : 3);
      default:
        return isa::Evaluate(term.step, operand(0), operand(1), operand(2));
    }
  }

  // Adds settings that may each give `value` the wanted value in that lane.
  void Propose(Value value, uint32_t wanted, int lane, std::vector<Setting>& out) {
    const Term& term = terms_[value.term];
    if (value.IsConcrete() || out.size() >= kMostProposals || ++steps_back_ > kMostStepsBack) return;
    wanted -= terms_.Concrete(value, lane);
    const uint32_t current = Evaluate({value.term}, lane);
    if (wanted == current) return;
    const auto propose = [&](int index, uint32_t target) {
      Propose(term.operands[index], target, lane, out);
    };
    const auto operand = [&](int index) { return Evaluate(term.operands[index], lane); };
    switch (term.kind) {
      case Term::kSymbol:
      case Term::kFunction: {
        const auto is_same = [&](Setting other) {
          return other.unknown == value.term && other.value == wanted;
        };
        if (IsPossible({value.term, wanted}) && std::ranges::none_of(out, is_same))
          out.push_back({value.term, wanted});
        return;
      }
      case Term::kSum:
        for (const Value addend : term.operands) {
          if (addend.term == 0) break;
          // Rounded away from the present value, since a comparison asks for at least this much.
          const int64_t change = static_cast<int32_t>(wanted - current);
          const int64_t factor = static_cast<int32_t>(addend.constant);
          const int64_t steps = (change + (change > 0 ? 1 : -1) * (std::abs(factor) - 1)) / factor;
          Propose({addend.term}, Evaluate({addend.term}, lane) + steps, lane, out);
        }
        return;
      case Term::kChoice: {
        const uint32_t atom = operand(0);
        const uint32_t wrong = wanted ^ current;
        propose(0, atom ^ (wrong & (operand(1) ^ operand(2))));
        propose(1, operand(1) ^ (wrong & atom));
        propose(2, operand(2) ^ (wrong & ~atom));
        return;
      }
      case Term::kBallot:
        for (const int bit : {31 - std::countl_zero(wanted ^ current), std::countr_zero(wanted ^ current)}) {
          Propose(term.operands[0], wanted >> bit & 1, 32 * term.tag + bit, out);
        }
        return;
      case Term::kNoLanes:
        for (const int half : {1, 0}) propose(half, wanted != 0 ? 0 : terms_.BitsOf(term.operands[half]).may);
        return;
      case Term::kBlend:
        propose(IsInMask(term, lane) ? 2 : 3, wanted);
        return propose(lane / 32, ~operand(lane / 32));
      case Term::kStep:
        return ProposeForStep(term, wanted, lane, out);
    }
  }

  void ProposeForStep(const Term& term, uint32_t wanted, int lane, std::vector<Setting>& out) {
    const auto propose = [&](int index, uint32_t target) {
      Propose(term.operands[index], target, lane, out);
    };
    const uint32_t a = Evaluate(term.operands[0], lane);
    const uint32_t b = Evaluate(term.operands[1], lane);
    const uint32_t wrong = isa::Evaluate(term.step, a, b) ^ wanted;
    switch (term.step.primitive) {
      case kSelect: {
        const uint32_t condition = Evaluate(term.operands[2], lane);
        propose(condition != 0 ? 0 : 1, wanted);
        return propose(2, 1 - condition);
      }
      case kEqual:
      case kLess:
        // Just enough, then with room to spare: other branches may ask for more, or for a multiple.
        for (const uint32_t margin : {0U, 1U, 64U, 1024U}) {
          const uint32_t apart = (term.step.primitive == kLess) == (wanted != 0)
                                     ? margin + (margin % 2 == 0 && margin != 0 ? 0 : 1)
                                     : margin;
          const uint32_t step = term.step.primitive == kLess && wanted != 0 ? apart : 0 - apart;
          propose(1, a + step);
          propose(0, b - step);
          if (term.step.primitive == kEqual && wanted != 0) break;
        }
        return;
      case kAnd:
      case kOr:
      case kXor:
        propose(0, a ^ wrong);
        return propose(1, b ^ wrong);
      case kAdd:
        propose(0, wanted - b);
        return propose(1, wanted - a);
      case kShiftRight:
        propose(0, wanted << b % 32 | (a & ((1U << b % 32) - 1)));
        return propose(0, wanted << b % 32);
      case kMultiply:
        propose(0, b == 0 ? 1 : (uint64_t{wanted} + b - 1) / b);
        return propose(1, a == 0 ? 1 : (uint64_t{wanted} + a - 1) / a);
      case kMultiplyHigh:
        if (b != 0) propose(0, ((uint64_t{wanted} << 32) + b - 1) / b);
        if (a != 0) propose(1, ((uint64_t{wanted} << 32) + a - 1) / a);
        return;
      default:
        propose(0, wanted);
        return propose(1, wanted);
    }
  }

  const Terms& terms_;
  std::vector<Setting> settings_;                    // Sorted.
  absl::flat_hash_map<uint64_t, uint32_t> results_;  // By term and lane.
  int trials_ = 0;
  int steps_back_ = 0;
  int depth_ = 0;
  uint64_t evaluated_ = 0;
  bool is_too_deep_ = false;
};

bool Witness::Require(const Terms& terms, Value value, uint32_t wanted) {
  if (value.IsConstant()) return value.constant == wanted;
  requirements_.push_back({value, wanted});
  Solver solver(terms, std::move(settings_));
  const bool is_met = solver.Evaluate(value) == wanted ||
                      solver.Repair(requirements_, requirements_.back(), 1, 0) || solver.Guess(requirements_);
  settings_ = solver.TakeSettings();
  work_ += solver.evaluated() / kEvaluationsPerStep;
  return is_met && !solver.is_too_deep();
}

uint32_t Witness::ValueOf(const Terms& terms, Value value, int lane) const {
  return Solver(terms, settings_).Evaluate(value, lane);
}

}  // namespace wavegate::lds
