#include "analyzers/launch/tensile/planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "analyzers/launch/tensile/gemm_launch.h"
#include "analyzers/launch/tensile/problem.h"
#include "analyzers/launch/tensile/work_sharing.h"
#include "common/base/status_macros.h"

namespace wavegate::tensile {
namespace {

using launch::Activation;
using launch::Skipped;

// Neither is 1 or the other, so that a factor which is lost or swapped shows.
constexpr std::complex<double> kAlpha{2, 1};
constexpr std::complex<double> kBeta{3, -1};
constexpr uint64_t kMostTiles = 1 << 24;

ProblemType ForTarget(ProblemType problem, const isa::Target& target) {
  if (!target.has().fnuz) return problem;
  for (Type* type : {&problem.a, &problem.b, &problem.d, &problem.e, &problem.multiply}) {
    *type = AsFnuz(*type);
  }
  if (problem.gate) problem.gate = AsFnuz(*problem.gate);
  return problem;
}

absl::Status ChooseScalars(const launch::Settings& settings, Run& run) {
  const ProblemType& problem = run.problem;
  const auto choose = [&](std::optional<double> given, std::complex<double> usual) -> std::complex<double> {
    if (given) return *given;
    return problem.complex ? usual : usual.real();
  };
  run.alpha = choose(settings.alpha ? settings.alpha : problem.fixed_alpha, kAlpha);
  run.beta = choose(settings.beta ? settings.beta : problem.fixed_beta, kBeta);
  if (problem.fixed_alpha && run.alpha != *problem.fixed_alpha) {
    return Skipped(absl::StrFormat("AlphaValue: alpha must be %g", *problem.fixed_alpha));
  }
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

absl::Status ChooseSchedule(const Trial& trial, Run& run) {
  const launch::Settings& settings = trial.settings;
  const Solution& solution = *run.solution;
  if (run.shape.m == 0 || run.shape.n == 0 || run.shape.batch == 0) return Skipped("the output is empty");
  if (launch::SaturatingProduct(std::array{run.TilesM(), run.TilesN(), run.shape.batch}) > kMostTiles) {
    return Skipped(absl::StrFormat("WorkgroupNumberCheck: there must be at most %d tiles", kMostTiles));
  }
  run.compute_units = settings.compute_units.value_or(
      solution.compute_units.value_or(run.code.code_object->target.has().compute_units));
  WAVEGATE_ASSIGN_OR_RETURN(run.sharing, UsualSharing(solution, *run.code.kernel));
  if (run.sharing != Sharing::kNone) {
    if (trial.queues) run.sharing = Sharing::kQueues;
    if (trial.halves) run.halved_tiles = CeilDiv(run.Tiles(), 2);
    run.accumulation = Accumulation::kSecondKernel;
    return ChooseSharedGrid(settings, run);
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
  if (run.split > 1 || (trial.settings.split_k && run.solution->split > 1))
    settings.push_back(absl::StrCat("split-K ", run.split, run.sums_on_host ? " summed on the host" : ""));
  if (run.sharing != Sharing::kNone && run.sharing != Sharing::kParts) {
    const bool whole = run.sharing == Sharing::kWholeTiles;
    settings.push_back(absl::StrCat(whole ? "persistent grid " : "Stream-K grid ", run.shared_grid));
  }
  if (run.sharing == Sharing::kQueues) settings.emplace_back(trial.halves ? "queued halves" : "queued tiles");
  if (run.along_n) settings.emplace_back("vectors along N");
  if (trial.settings.compute_units) settings.push_back(absl::StrCat(run.compute_units, " compute units"));
  return settings;
}

// The error is the helper kernels' if `helpers_failed` is set.
absl::StatusOr<launch::Plan> Assemble(const Run& run, const FindKernel& find_helper, bool& helpers_failed) {
  launch::Plan plan{.is_from_tensile = true};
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

absl::StatusOr<Run> ChooseRun(const Solution& solution, launch::KernelRef code, const Trial& trial) {
  if (!solution.unsupported.empty()) return absl::UnimplementedError(solution.unsupported);
  Run run{.solution = &solution,
          .problem = ForTarget(solution.problem, code.code_object->target),
          .code = code,
          .shape = trial.shape,
          .bias_type = ChooseBiasType(solution.problem, trial.bias_choice),
          .along_n = trial.along_n,
          .accumulation = solution.accumulation};
  WAVEGATE_RETURN_IF_ERROR(ChooseScalars(trial.settings, run));
  WAVEGATE_RETURN_IF_ERROR(ChooseSchedule(trial, run));
  WAVEGATE_RETURN_IF_ERROR(CheckShape(solution, run.shape, run.sharing == Sharing::kNone ? run.split : 1));
  return run;
}

absl::StatusOr<launch::Plan> MakePlan(const Solution& solution, launch::KernelRef code, const Trial& trial,
                                      const FindKernel& find_helper) {
  WAVEGATE_ASSIGN_OR_RETURN(Run run, ChooseRun(solution, code, trial));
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
  if (!solution.assumed.empty())
    plan->notes.push_back("assumed to hold for every launch: " + absl::StrJoin(solution.assumed, ", "));
  return plan;
}

}  // namespace wavegate::tensile
