#include "analyzers/launch/tensile/planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "analyzers/launch/tensile/gemm_launch.h"
#include "analyzers/launch/tensile/problem.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {
namespace {

using launch::Activation;
using launch::Skipped;

// Neither is 1 or the other, so that a factor which is lost or swapped shows.
constexpr std::complex<double> kAlpha{2, 1};
constexpr std::complex<double> kBeta{3, -1};
constexpr uint64_t kMostTiles = 1 << 24;

bool IsStreamK(const object::Kernel& kernel) { return HasArgument(kernel, "ItersPerTile"); }

ProblemType ForTarget(ProblemType problem, const isa::Target& target) {
  if (!target.has().fnuz) return problem;
  for (Type* type : {&problem.a, &problem.b, &problem.d, &problem.e, &problem.multiply}) {
    *type = AsFnuz(*type);
  }
  return problem;
}

absl::Status ChooseScalars(const launch::Settings& settings, Run& run) {
  const ProblemType& problem = run.problem;
  const auto choose = [&](std::optional<double> given, std::complex<double> usual) -> std::complex<double> {
    if (given) return *given;
    return problem.complex ? usual : usual.real();
  };
  run.alpha = choose(settings.alpha, kAlpha);
  run.beta = choose(settings.beta ? settings.beta : problem.fixed_beta, kBeta);
  if (problem.fixed_beta && run.beta != *problem.fixed_beta) {
    return Skipped(absl::StrFormat("BetaValue: beta must be %g", *problem.fixed_beta));
  }
  const auto whole = [](std::complex<double> value) { return value.real() == std::trunc(value.real()); };
  if (launch::Info(problem.compute).IsInteger() && !(whole(run.alpha) && whole(run.beta))) {
    return Skipped("alpha and beta must be whole numbers for an integer GEMM");
  }
  const std::vector<Activation> known =
      problem.activations.empty() ? std::vector{Activation::kNone} : problem.activations;
  run.activation = settings.activation.value_or(known.front());
  if (std::ranges::find(known, run.activation) == known.end()) {
    return Skipped(absl::StrFormat("ActivationEnumWhiteList: it has no activation \"%s\"",
                                   launch::ActivationName(run.activation)));
  }
  return absl::OkStatus();
}

absl::Status ChooseSchedule(const launch::Settings& settings, Run& run) {
  const Solution& solution = *run.solution;
  const object::Kernel& kernel = *run.code.kernel;
  if (run.shape.m == 0 || run.shape.n == 0 || run.shape.batch == 0) return Skipped("the output is empty");
  if (launch::SaturatingProduct(std::array{run.TilesM(), run.TilesN(), run.shape.batch}) > kMostTiles) {
    return Skipped(absl::StrFormat("WorkgroupNumberCheck: there must be at most %d tiles", kMostTiles));
  }
  run.compute_units = settings.compute_units.value_or(
      solution.compute_units.value_or(run.code.code_object->target.has().compute_units));
  if (IsStreamK(kernel)) {
    if (!HasArgument(kernel, "AddressFlags"))
      return absl::UnimplementedError("it is an atomic Stream-K kernel");
    if (settings.split_k.value_or(1) != 1) return Skipped("a Stream-K kernel takes no split factor");
    run.stream_k_grid = settings.stream_k_grid.value_or(
        std::min<uint64_t>(run.compute_units, CeilDiv(run.Tiles() * run.IterationsPerTile(), 2)));
    // It runs one iteration even then, and only a zero alpha keeps that from reading A and B.
    if (run.shape.k == 0) run.alpha = 0;
    return absl::OkStatus();
  }
  const uint64_t automatic =
      std::max<uint64_t>(std::min(run.compute_units / run.Tiles(), run.shape.k / solution.depth / 3), 1);
  const auto shipped = static_cast<uint32_t>(solution.split > 0 ? solution.split : automatic);
  run.split = settings.split_k.value_or(shipped);
  if (run.split != shipped && !solution.takes_split) {
    return Skipped(absl::StrFormat("its split factor is fixed at %d", shipped));
  }
  if (run.problem.amax && run.split > 1) return Skipped("AmaxDCheck: the sum must not be split");
  // By argument version: what the factor's field holds.
  constexpr auto kLargestSplit = std::to_array<uint32_t>({0xff, 0x3fff, 0x3fff, 0xfff});
  const uint32_t most = solution.classic ? 0x3fff : kLargestSplit[solution.argument_version];
  if (run.split > most) return Skipped(absl::StrFormat("its split factor must be at most %d", most));
  return absl::OkStatus();
}

Type ChooseBiasType(const ProblemType& problem, size_t choice) {
  const std::vector<Type>& types = problem.bias_types;
  return types[(std::ranges::find(types, problem.d) - types.begin() + choice) % types.size()];
}

std::vector<std::string> DescribeSettings(const Run& run, const Trial& trial) {
  std::vector<std::string> settings;
  if (trial.settings.alpha) settings.push_back(absl::StrCat("alpha ", run.alpha.real()));
  if (trial.settings.beta) settings.push_back(absl::StrCat("beta ", run.beta.real()));
  if (run.activation != Activation::kNone) settings.emplace_back(launch::ActivationName(run.activation));
  if (run.split > 1)
    settings.push_back(absl::StrCat("split-K ", run.split, run.sums_on_host ? " summed on the host" : ""));
  if (run.stream_k_grid > 0) settings.push_back(absl::StrCat("Stream-K grid ", run.stream_k_grid));
  if (trial.settings.compute_units) settings.push_back(absl::StrCat(run.compute_units, " compute units"));
  return settings;
}

// The error is the helper kernels' if `helpers_failed` is set.
absl::StatusOr<launch::Plan> Assemble(const Run& run, const FindKernel& find_helper, bool& helpers_failed) {
  launch::Plan plan;
  Arguments arguments;
  AddProblem(run, plan, arguments);
  absl::StatusOr<launch::Launch> gemm = MakeGemmLaunch(run, arguments, plan);
  if (!gemm.ok()) return gemm.status();
  absl::StatusOr<HelperLaunches> helpers = MakeHelperLaunches(run, std::move(arguments), find_helper);
  helpers_failed = !helpers.ok();
  if (!helpers.ok()) return helpers.status();
  if (helpers->before) plan.launches.push_back(*std::move(helpers->before));
  plan.launches.push_back(*std::move(gemm));
  if (helpers->after) plan.launches.push_back(*std::move(helpers->after));
  return plan;
}

}  // namespace

absl::StatusOr<launch::Plan> MakePlan(const Solution& solution, launch::KernelRef code, const Trial& trial,
                                      const FindKernel& find_helper) {
  if (!solution.unsupported.empty()) return absl::UnimplementedError(solution.unsupported);
  Run run{.solution = &solution,
          .problem = ForTarget(solution.problem, code.code_object->target),
          .code = code,
          .shape = trial.shape,
          .bias_type = ChooseBiasType(solution.problem, trial.bias_choice)};
  absl::Status status = ChooseScalars(trial.settings, run);
  if (status.ok()) status = ChooseSchedule(trial.settings, run);
  if (status.ok()) status = CheckShape(solution, run.shape, run.split);
  if (!status.ok()) return status;

  bool helpers_failed = false;
  absl::StatusOr<launch::Plan> plan = Assemble(run, find_helper, helpers_failed);
  if (helpers_failed) {
    const std::string note = absl::StrFormat(
        "the split sum was added up on the host, with no epilogue, because %s", plan.status().message());
    run.sums_on_host = true;
    run.alpha = 1;
    run.beta = 0;
    run.activation = Activation::kNone;
    plan = Assemble(run, find_helper, helpers_failed);
    if (plan.ok()) plan->notes.push_back(note);
  }
  if (!plan.ok()) return plan;
  plan->settings = DescribeSettings(run, trial);
  const bool whole_tiles = run.shape.m % solution.tile_m == 0 && run.shape.n % solution.tile_n == 0 &&
                           run.shape.k % solution.depth == 0;
  if (!solution.states_its_limits && !whole_tiles) {
    plan->notes.emplace_back("the kernel does not say which sizes it handles, so no shape is skipped");
  }
  return plan;
}

std::vector<Trial> DeriveTrials(const Solution& solution, const object::Kernel& kernel,
                                const launch::Settings& settings) {
  if (!solution.unsupported.empty()) return {Trial()};
  const uint32_t split = settings.split_k.value_or(std::max(solution.split, 1));
  const uint64_t m = solution.tile_m;
  const uint64_t n = solution.tile_n;
  // One iteration in each part of the sum.
  const uint64_t k = uint64_t{solution.depth} * split;
  // Odd remainders, unless the kernel may not handle any.
  const auto ragged = [&](uint64_t tile) { return solution.states_its_limits ? (tile / 2) | 1 : tile; };
  const uint64_t tail = ragged(solution.depth);

  struct Recipe {
    launch::Shape shape;
    bool zero_beta;
    uint32_t workgroups;  // For a kernel that takes any grid.
  };
  const auto recipes = std::to_array<Recipe>({
      {{m, n, k}, false, 1},
      {{m, n, 2 * k}, true, 2},
      {{2 * m, 2 * n, 7 * k}, false, 3},
      {{2 * m, n, (3 * k) + tail}, true, 2},
      {{m + ragged(m), n + ragged(n), (4 * k) + tail, 2}, false, 5},
      {{m + ragged(m), ragged(n), split > 1 ? k : tail}, true, 2},
  });

  std::vector<Trial> trials;
  const std::vector<Activation>& activations = solution.problem.activations;
  for (const Recipe& recipe : recipes) {
    Trial trial{FitShape(solution, recipe.shape, split), settings, trials.size()};
    launch::Settings& chosen = trial.settings;
    if (!chosen.beta && recipe.zero_beta && !solution.problem.fixed_beta) chosen.beta = 0;
    if (!chosen.activation && !activations.empty())
      chosen.activation = activations[trials.size() % activations.size()];
    if (!chosen.stream_k_grid && IsStreamK(kernel)) chosen.stream_k_grid = recipe.workgroups;
    if (!chosen.compute_units && solution.persistent != 0) chosen.compute_units = recipe.workgroups;
    trials.push_back(trial);
  }
  return trials;
}

}  // namespace wavegate::tensile
