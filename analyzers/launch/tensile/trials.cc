#include "analyzers/launch/tensile/trials.h"

#include <algorithm>
#include <set>

#include "analyzers/launch/tensile/work_sharing.h"

namespace wavegate::tensile {
namespace {

using launch::Settings;
using launch::Shape;

// A pipelined loop peels off its first and last few iterations, and may be unrolled too.
constexpr uint64_t kLongRun = 16;
// Kernels that add up a split sum themselves have code for each number of parts up to this.
constexpr uint32_t kMostParts = 17;
// The most elements that one lane loads at once along m or n.
constexpr uint64_t kWidestLoad = 16;

std::set<uint64_t> GridsFor(const Run& run) {
  const uint64_t tiles = run.Tiles();
  const uint64_t iterations = run.IterationsPerTile();
  std::set<uint64_t> grids{run.shared_grid};
  if (run.sharing == Sharing::kQueues) return grids;
  if (run.sharing == Sharing::kWholeTiles) {
    // A workgroup must go on to a second tile.
    if (tiles == run.shared_grid) grids.insert(CeilDiv(tiles, 2));
    return grids;
  }
  if (tiles * iterations / run.shared_grid < kLongRun)
    grids.insert(std::max<uint64_t>(tiles * iterations / kLongRun, 1));
  const auto hands_over = [&](uint64_t grid) { return tiles % grid != 0; };
  if (iterations > 1 && std::ranges::none_of(grids, hands_over)) {
    uint64_t grid = std::min<uint64_t>(tiles + 1, run.compute_units);
    while (grid > 1 && !hands_over(grid)) --grid;
    grids.insert(grid);
  }
  return grids;
}

// The trials for the other ways in which the kernel of `run` can share its work.
void AddOtherSharings(const Run& run, const Trial& usual, std::vector<Trial>& trials) {
  const auto add = [&]() -> Trial& { return trials.emplace_back(usual); };
  const bool can_split = run.IterationsPerTile() > 1;
  // Hand-written kernels declare TotalIters, and the library never asks them for parts.
  if (CanShareParts(run) && !run.Takes("TotalIters") && can_split && !usual.settings.split_k)
    add().settings.split_k = 2;
  if (run.sharing == Sharing::kIterations && run.solution->may_use_queues) add().queues = true;
  if ((run.sharing == Sharing::kQueues || run.solution->may_use_queues) && can_split) {
    Trial& halves = add();
    halves.queues = halves.halves = true;
  }
}

class Deriver {
 public:
  Deriver(const Solution& solution, launch::KernelRef code, const Settings& settings)
      : solution_(solution),
        code_(code),
        settings_(settings),
        sharing_(UsualSharing(solution, *code.kernel).value_or(Sharing::kNone)) {}

  std::vector<Trial> First() const {
    const uint64_t tail = Ragged(solution_.depth);
    const auto recipes = std::to_array<Recipe>({
        {{m_, n_, k_}, false, 1},
        {{m_, n_, 2 * k_}, true, 2},
        {{2 * m_, 2 * n_, 7 * k_}, false, 3},
        {{2 * m_, n_, (3 * k_) + tail}, true, 2},
        {{m_ + Ragged(m_), n_ + Ragged(n_), (4 * k_) + tail, 2}, false, 5},
        {{m_ + Ragged(m_), Ragged(n_), split_ > 1 ? k_ : tail}, true, 2},
    });
    std::vector<Trial> trials;
    trials.reserve(recipes.size());
    for (const Recipe& recipe : recipes) trials.push_back(Make(recipe, settings_, trials.size()));
    if (sharing_ == Sharing::kNone || settings_.stream_k_grid) return trials;

    Trial many = Make({{3 * m_, 4 * n_, 5 * k_}}, settings_);
    many.settings.stream_k_grid.reset();
    if (const absl::StatusOr<Run> run = ChooseRun(solution_, code_, many); run.ok()) {
      // With fewer workgroups than items, some draw from a queue twice.
      many.settings.stream_k_grid = run->Tiles() - 3;
      if (sharing_ == Sharing::kQueues) trials.push_back(many);
      AddOtherSharings(*run, many, trials);
    }
    return trials;
  }

  std::vector<std::vector<Trial>> Further() const {
    std::vector<std::vector<Trial>> all{Depths(), Remainders()};
    if (!settings_.alpha && !settings_.beta && !solution_.problem.fixed_beta) {
      // The last iteration has a shorter way out where there is nothing to scale or add.
      Settings plain = settings_;
      plain.alpha = 1;
      all.push_back({Make({{m_, n_, 4 * k_}, true}, plain)});
    }
    if (solution_.states_its_limits && !solution_.problem.fixed_alpha)
      all.push_back({Make({{m_, n_, 0}}, settings_)});
    if (solution_.problem.bias == Along::kEither || solution_.problem.alpha_vector == Along::kEither) {
      for (Trial& trial : all.emplace_back(Epilogues(settings_))) trial.along_n = true;
    }
    if (sharing_ == Sharing::kNone && solution_.takes_split && solution_.states_its_split &&
        !settings_.split_k)
      AddSplits(all);
    return all;
  }

 private:
  struct Recipe {
    Shape shape;
    bool zero_beta = false;
    uint32_t workgroups = 1;  // For a kernel that takes any grid.
  };

  // An odd remainder, unless the kernel may not handle any.
  uint64_t Ragged(uint64_t tile) const { return solution_.states_its_limits ? (tile / 2) | 1 : tile; }

  // `turn` picks the activation and the type of the bias.
  Trial Make(const Recipe& recipe, const Settings& settings, size_t turn = 0) const {
    Trial trial{FitShape(solution_, recipe.shape, settings.split_k.value_or(split_)), settings, turn};
    Settings& chosen = trial.settings;
    const std::vector<launch::Activation>& activations = solution_.problem.activations;
    if (!chosen.beta && recipe.zero_beta && !solution_.problem.fixed_beta) chosen.beta = 0;
    if (!chosen.activation && !activations.empty())
      chosen.activation = activations[turn % activations.size()];
    if (!chosen.stream_k_grid && sharing_ != Sharing::kNone && sharing_ != Sharing::kQueues)
      chosen.stream_k_grid = recipe.workgroups;
    if (!chosen.compute_units && solution_.persistent != 0) chosen.compute_units = recipe.workgroups;
    return trial;
  }

  // An unrolled loop has an exit for each remainder of its count.
  std::vector<Trial> Depths() const {
    std::vector<Trial> trials;
    for (const uint64_t iterations : {6, 5, 4, 3, 8, 9})
      trials.push_back(Make({{m_, n_, iterations * k_}}, settings_));
    return trials;
  }

  // A load that would pass the edge is moved back, and each remainder has code that moves the results
  // forward.
  std::vector<Trial> Remainders() const {
    std::vector<Trial> trials;
    for (uint64_t rest = 2; solution_.states_its_limits && rest < kWidestLoad; ++rest) {
      const Trial trial = Make({{m_ + rest, n_ + rest, k_}}, settings_);
      if (trials.empty() || trials.back().shape != trial.shape) trials.push_back(trial);
    }
    return trials;
  }

  // The stores have one copy for each of these four.
  std::vector<Trial> Epilogues(const Settings& settings) const {
    const uint64_t k = uint64_t{solution_.depth} * settings.split_k.value_or(split_) * 2;
    std::vector<Trial> trials;
    for (const bool zero_beta : {false, true}) {
      trials.push_back(Make({{m_ + Ragged(m_), n_, k}, zero_beta}, settings, trials.size()));
      trials.push_back(Make({{m_, n_, k}, zero_beta}, settings, trials.size()));
    }
    return trials;
  }

  void AddSplits(std::vector<std::vector<Trial>>& all) const {
    // Only a kernel that was generated for a whole sum has the code for these.
    const ProblemType& problem = solution_.problem;
    if (problem.uses_e || problem.gradient || problem.amax || problem.gate) return;
    Settings other = settings_;
    other.split_k = split_ > 1 ? 1 : 2;
    all.push_back(Epilogues(other));
    if (solution_.accumulation != Accumulation::kSameKernel) return;
    std::vector<Trial>& parts = all.emplace_back();
    for (uint32_t count = kMostParts; count > 1; --count) {
      other.split_k = count;
      if (count != split_) parts.push_back(Make({{m_, n_, uint64_t{solution_.depth} * count}}, other));
    }
  }

  const Solution& solution_;
  const launch::KernelRef code_;
  const Settings& settings_;
  const Sharing sharing_;
  const uint32_t split_ = settings_.split_k.value_or(std::max(solution_.split, 1));
  const uint64_t m_ = solution_.tile_m;
  const uint64_t n_ = solution_.tile_n;
  // One iteration in each part of the sum.
  const uint64_t k_ = uint64_t{solution_.depth} * split_;
};

}  // namespace

std::vector<Trial> TrialsAt(const Solution& solution, launch::KernelRef code, const Shape& shape,
                            const Settings& settings) {
  const Trial given{shape, settings};
  const absl::StatusOr<Run> run = ChooseRun(solution, code, given);
  if (!run.ok() || run->sharing == Sharing::kNone || run->sharing == Sharing::kParts ||
      settings.stream_k_grid)
    return {given};
  std::vector<Trial> trials;
  for (const uint64_t grid : GridsFor(*run)) trials.emplace_back(given).settings.stream_k_grid = grid;
  AddOtherSharings(*run, given, trials);
  return trials;
}

std::vector<Trial> DeriveTrials(const Solution& solution, launch::KernelRef code, const Settings& settings) {
  if (!solution.unsupported.empty()) return {Trial()};
  return Deriver(solution, code, settings).First();
}

std::vector<std::vector<Trial>> DeriveFurtherTrials(const Solution& solution, launch::KernelRef code,
                                                    const Settings& settings) {
  if (!solution.unsupported.empty()) return {};
  return Deriver(solution, code, settings).Further();
}

}  // namespace wavegate::tensile
