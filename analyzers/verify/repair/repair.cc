#include "analyzers/verify/repair/repair.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "analyzers/verify/inspect/wait_reach.h"
#include "analyzers/verify/repair/barriers.h"
#include "analyzers/verify/repair/draft.h"
#include "analyzers/verify/repair/path_index.h"
#include "analyzers/verify/repair/placement.h"

namespace wavegate::repair {
namespace {

using isa::InstructionIndex;

constexpr int kMostRounds = 32;
// Second thoughts cost an analysis each. They stop once that many instructions have been analysed for them.
constexpr size_t kMostInstructionsTried = 500'000;

// `wait` without the counters on which `other` is at least as strong.
isa::Wait Without(isa::Wait wait, const isa::Wait& other) {
  for (int counter = 0; counter < isa::kCounters; ++counter) {
    if (other.count[counter] <= wait.count[counter]) wait.count[counter] = isa::kNoWait;
  }
  return wait;
}

class Repairer {
 public:
  explicit Repairer(const Job& job) : job_(job), text_(job.file, job.siblings) {}

  absl::StatusOr<Repair> Run() {
    auto original = Draft::Make(job_, {}, builder_);
    if (!original.ok()) return original.status();
    draft_ = *std::move(original);
    const int rounds = AddRemedies();
    if (job_.aim == Aim::kWeakestWaits && (rounds > 1 || changes_.size() > 1)) Reconsider();
    const bool is_cut_short = std::exchange(instructions_tried_, 0) > kMostInstructionsTried;
    Retire(Retirements());
    if (is_cut_short)
      repair_.notes.emplace_back(
          "there are too many new waits to try each one out; inspect lists any that are too strong");
    for (const auto& [site, change] : changes_)
      repair_.edits.push_back({site.file, site.line, text_.Rewrite(site, change, draft_->target())});
    return std::move(repair_);
  }

 private:
  // Null if it does not assemble.
  std::unique_ptr<Draft> Try(const Changes& changes) {
    auto draft = Draft::Make(job_, text_.Apply(changes, draft_->target()), builder_);
    if (!draft.ok()) return nullptr;
    CountAnalysis();
    return *std::move(draft);
  }

  void CountAnalysis() {
    for (const auto& kernel : draft_->kernels()) instructions_tried_ += kernel->program.size();
  }

  bool AcceptIfNoWorse(const Changes& changes, std::unique_ptr<Draft>& draft) {
    if (draft == nullptr || draft->faults() > draft_->faults()) return false;
    changes_ = changes;
    draft_ = std::move(draft);
    return true;
  }

  // Waits come first, as each of them is a delay too. Returns the number of rounds.
  int AddRemedies() {
    int rounds = 0;
    for (int fruitless_delays = 0; rounds < kMostRounds && fruitless_delays < 2; ++rounds) {
      Changes changes = WithRemedies(changes_, *draft_, /*delays=*/false);
      AddBarriers(changes);
      const bool delays = changes == changes_;
      if (delays) changes = WithRemedies(changes_, *draft_, /*delays=*/true);
      if (changes == changes_) break;
      std::unique_ptr<Draft> draft = Try(changes);
      if (draft == nullptr) {
        repair_.notes.emplace_back("the source does not assemble with the waits that it needs");
        break;
      }
      fruitless_delays = delays && draft->faults() >= draft_->faults() ? fruitless_delays + 1 : 0;
      changes_ = std::move(changes);
      draft_ = std::move(draft);
    }
    instructions_tried_ = 0;
    return rounds;
  }

  Changes WithRemedies(Changes changes, const Draft& draft, bool delays) const {
    struct Need {
      const Draft::Kernel* kernel;
      Placement placement;
    };
    std::map<Site, std::vector<Need>> needs;
    for (const auto& kernel : draft.kernels()) {
      for (Placement& placement :
           Place(kernel->graph, kernel->analysis.findings, job_.aim, draft.InsertedWaits(*kernel))) {
        const Provenance provenance = draft.Trace(*kernel, placement.before);
        if (!provenance.sites.empty() && (delays ? !placement.delay.empty() : placement.wait.Any()))
          needs[provenance.sites.front()].push_back({kernel.get(), std::move(placement)});
      }
    }
    std::map<Site, std::string> new_delays;
    for (const auto& [line, at_line] : needs) {
      for (const auto& [kernel, placement] : at_line) {
        if (!delays && Tighten(draft, *kernel, placement, changes)) continue;
        const Site site =
            at_line.size() < draft.Uses(line) ? NarrowestSite(draft, *kernel, placement.before) : line;
        if (delays) {
          new_delays.emplace(site, placement.delay);
        } else {
          changes[site].inserted = Strongest(changes[site].inserted, placement.wait);
        }
      }
    }
    for (const auto& [site, delay] : new_delays) changes[site].delays.push_back(delay);
    return changes;
  }

  // None goes into a line that is assembled more than once, where it might stand in divergent code too.
  void AddBarriers(Changes& changes) const {
    for (const auto& kernel : draft_->kernels()) {
      if (!kernel->checks->adds_barriers) continue;
      for (const InstructionIndex place : PlaceBarriers(kernel->graph, kernel->analysis.findings)) {
        const std::vector<Site> sites = draft_->Trace(*kernel, place).sites;
        if (sites.empty()) continue;
        const Site site = NarrowestSite(*draft_, *kernel, place);
        if (draft_->Uses(sites.front()) == 1 || (sites.size() > 1 && site == sites.back()))
          changes[site].barrier = true;
      }
    }
  }

  // For an instruction of a macro that has other uses: if it opens the macro, the line of the call serves as
  // well, and spares the others.
  static Site NarrowestSite(const Draft& draft, const Draft::Kernel& kernel, InstructionIndex index) {
    const std::vector<Site> sites = draft.Trace(kernel, index).sites;
    // A label may lie between the call and the instruction.
    if (kernel.starts_block[index]) return sites.front();
    const std::vector<Site> previous = draft.Trace(kernel, index - 1).sites;
    const auto outermost_difference =
        std::mismatch(sites.rbegin(), sites.rend(), previous.rbegin(), previous.rend()).first;
    return outermost_difference == sites.rend() ? sites.front() : *outermost_difference;
  }

  // The line of the wait at `index`, if changing it changes that wait alone.
  std::optional<Site> EditableWait(const Draft& draft, const Draft::Kernel& kernel,
                                   InstructionIndex index) const {
    const Provenance provenance = draft.Trace(kernel, index);
    if (provenance.sites.empty() || provenance.is_inserted || !kernel.program[index].wait.Any())
      return std::nullopt;
    const Site& site = provenance.sites.front();
    return text_.IsPlainWait(site) && draft.Uses(site) == 1 ? std::optional(site) : std::nullopt;
  }

  // Strengthens a wait that stands just ahead of the place, if there is one.
  bool Tighten(const Draft& draft, const Draft::Kernel& kernel, const Placement& placement,
               Changes& changes) const {
    const isa::Program& program = kernel.program;
    for (InstructionIndex at = placement.before; !kernel.starts_block[at] && program[at - 1].is_wait; --at) {
      const isa::Wait merged = Strongest(program[at - 1].wait, placement.wait);
      const bool is_one_instruction = isa::WaitText(program.target, merged).find('\n') == std::string::npos;
      const std::optional<Site> site = EditableWait(draft, kernel, at - 1);
      if (!site || !is_one_instruction) continue;
      changes[*site].replacement = merged;
      return true;
    }
    return false;
  }

  // Takes each change back, and puts in only what is then missing.
  void Reconsider() {
    for (const auto& [site, change] : Changes(changes_)) {
      if (instructions_tried_ > kMostInstructionsTried) return;
      if (change.barrier || !changes_.contains(site)) continue;
      CountAnalysis();
      if (change.delays.empty() && draft_->NeedsAllOf(site, change)) continue;
      Changes changes = changes_;
      changes.erase(site);
      std::unique_ptr<Draft> draft = Try(changes);
      if (draft == nullptr || AcceptIfNoWorse(changes, draft)) continue;
      changes = WithRemedies(changes, *draft, /*delays=*/false);
      if (changes == changes_ || changes.size() > changes_.size() || !change.delays.empty()) continue;
      draft = Try(changes);
      AcceptIfNoWorse(changes, draft);
    }
  }

  // An existing wait, and what is left of it once the new wait at `heir` has taken over.
  struct Retirement {
    Site site;
    isa::Wait rest;
    Site heir;
  };

  // The wait before may go if only arithmetic lies between: no other wave can tell that it has moved.
  std::optional<Retirement> EarlierNeighbour(const Draft::Kernel& kernel, InstructionIndex added,
                                             const Site& heir) const {
    const isa::Program& program = kernel.program;
    for (InstructionIndex at = added; !kernel.starts_block[at]; --at) {
      const isa::Instruction& instruction = program[at - 1];
      if (const isa::Wait rest = Without(instruction.wait, program[added].wait); rest != instruction.wait) {
        const std::optional<Site> site = EditableWait(*draft_, kernel, at - 1);
        return site ? std::optional(Retirement{*site, rest, heir}) : std::nullopt;
      }
      const bool is_arithmetic = instruction.family == isa::Family::kVectorAlu ||
                                 instruction.family == isa::Family::kMatrix ||
                                 instruction.family == isa::Family::kScalarAlu;
      if (!is_arithmetic || instruction.barrier != isa::Barrier::kNone || !instruction.tickets.empty()) break;
    }
    return std::nullopt;
  }

  // The wait after may go if it has nothing left to complete.
  std::optional<Retirement> LaterNeighbour(const Draft::Kernel& kernel, InstructionIndex added,
                                           const Site& heir, const inspect::WaitReach& reach) const {
    const isa::Program& program = kernel.program;
    for (InstructionIndex at = added + 1; at < program.size() && !kernel.starts_block[at]; ++at) {
      if (!SharesCounter(program[at].wait, program[added].wait)) continue;
      const std::optional<Site> site = EditableWait(*draft_, kernel, at);
      if (site && !reach.NearestCover(at)) return Retirement{*site, reach.Weakest(at), heir};
      break;
    }
    return std::nullopt;
  }

  // The earlier neighbours first, as a new wait is more likely to be one of those, tightened.
  std::vector<Retirement> Retirements() const {
    std::vector<Retirement> earlier;
    std::vector<Retirement> later;
    for (const auto& kernel : draft_->kernels()) {
      const inspect::WaitReach reach(kernel->graph);
      for (const InstructionIndex wait : draft_->InsertedWaits(*kernel)) {
        const Site heir = draft_->Trace(*kernel, wait).sites.front();
        if (const auto neighbour = EarlierNeighbour(*kernel, wait, heir)) earlier.push_back(*neighbour);
        if (const auto neighbour = LaterNeighbour(*kernel, wait, heir, reach)) later.push_back(*neighbour);
      }
    }
    earlier.insert(earlier.end(), later.begin(), later.end());
    return earlier;
  }

  // Tries them all at once, and if that does harm, each half.
  void Retire(std::span<const Retirement> retirements) {
    if (instructions_tried_ > kMostInstructionsTried) return;
    Changes changes = changes_;
    for (const Retirement& retirement : retirements) {
      if (changes.contains(retirement.site)) continue;
      changes[retirement.site].replacement = retirement.rest;
      std::string& comment = changes[retirement.heir].comment;
      if (!retirement.rest.Any() && comment.empty()) comment = text_.CommentOn(retirement.site);
    }
    if (changes == changes_) return;
    std::unique_ptr<Draft> draft = Try(changes);
    if (AcceptIfNoWorse(changes, draft) || retirements.size() == 1) return;
    draft.reset();
    Retire(retirements.first(retirements.size() / 2));
    Retire(retirements.subspan(retirements.size() / 2));
  }

  const Job& job_;
  const SourceText text_;
  object::ProgramBuilder builder_;
  Changes changes_;
  std::unique_ptr<Draft> draft_;  // Of `changes_`.
  size_t instructions_tried_ = 0;
  Repair repair_;
};

}  // namespace

absl::StatusOr<Repair> RepairSource(const Job& job) { return Repairer(job).Run(); }

}  // namespace wavegate::repair
