#include "analyzers/launch/tensile/outside_kernel.h"

#include <algorithm>
#include <bit>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace wavegate::tensile {
namespace {

constexpr int64_t kMostPadding = 4096;

// The meanings that TensileLite's own kernels name otherwise.
constexpr auto kOwnNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ActivationTypeArg", "activationType"},
    {"AddressAmaxOut", "AddrAmaxOut"},
    {"AddressBias", "bias"},
    {"AddressE", "E"},
    {"AddressGateResidual", "gate"},
    {"AddressMXScaleA", "MXSA"},
    {"AddressMXScaleB", "MXSB"},
    {"AddressSynchronizer", "Synchronizer"},
    {"AddressTD", "dstD"},
    {"AddressWorkspace", "AddressWS"},
    {"ConstantZero", "padding"},
    {"DebugBuffer", "padding"},
    {"DebugPattern", "padding"},
    {"GateResidualType", "gateType"},
    {"GemmCount", "Gemm info"},
    {"GemmInfo", "Gemm info"},
    {"InternalArgs", "kernel info0"},
    {"InternalArgs1", "kernel info1"},
    {"NumWorkGroups", "numWG"},
    {"SKTilesAndSplit", "skTiles"},
    {"SizeFree0", "SizesFree0"},
    {"SizeFree1", "SizesFree1"},
    {"SizeFree2", "SizesFree2"},
    {"SizeFree3", "SizesSum0"},
    {"SizeSum", "SizesSum0"},
    {"StrideGate0", "strideG0"},
    {"StrideGate1", "strideG1"},
    {"StrideScaleA0", "strideMXSA0"},
    {"StrideScaleA1", "strideMXSA1"},
    {"StrideScaleB0", "strideMXSB0"},
    {"StrideScaleB1", "strideMXSB1"},
    {"TensileInternalArg0", "kernel info0"},
    {"TensileInternalArg1", "kernel info1"},
});

std::string OwnName(const OutsideDescription::Argument& argument) {
  if (argument.semantic == "ActivationArg") return argument.index == 0 ? "activationAlpha" : "activationBeta";
  const auto* known =
      std::ranges::find(kOwnNames, argument.semantic, &std::pair<std::string_view, std::string_view>::first);
  return known == kOwnNames.end() ? argument.semantic : std::string(known->second);
}

// 0 for a type that is not known.
uint32_t BytesOf(const std::string& type) {
  if (type == "address") return 8;
  uint32_t bits = 0;
  return absl::SimpleAtoi(type.substr(std::min(type.find_first_of("1368"), type.size())), &bits) ? bits / 8
                                                                                                 : 0;
}

std::vector<object::Argument> LayOut(const OutsideDescription& description, Solution& solution) {
  std::vector<object::Argument> arguments;
  uint32_t offset = 0;
  const auto add = [&](const std::string& name, uint32_t size) {
    arguments.push_back({.name = name, .offset = offset, .size = size});
    offset += size;
  };
  bool has_header = false;
  for (const OutsideDescription::Argument& argument : description.arguments) {
    const uint32_t size = BytesOf(argument.type);
    if (size == 0 || size > 8 || argument.padding < 0 || argument.padding > kMostPadding) {
      solution.unsupported =
          absl::StrFormat("the type or padding of its argument %s is not known", argument.semantic);
      break;
    }
    const bool is_in_header = argument.semantic == "InternalArgs1" || argument.semantic == "NumWorkGroups";
    if (!has_header || !is_in_header) add(OwnName(argument), size);
    // From version 1 on, this one meaning stands for three words.
    if (argument.semantic == "InternalArgs") {
      has_header = true;
      if (solution.argument_version >= 1) add("kernel info1", size);
      if (solution.argument_version >= 1) add("numWG", size);
    }
    if (argument.padding > 0) add("padding", argument.padding);
  }
  return arguments;
}

}  // namespace

void DescribeOutsideKernel(const OutsideDescription& description, Solution& solution) {
  const auto narrow = [](int64_t size) {
    return static_cast<uint32_t>(std::clamp<int64_t>(size, 0, 1 << 20));
  };
  OutsideLaunch& outside = solution.outside.emplace();
  outside.arguments = LayOut(description, solution);
  outside.grid = description.grid;
  std::ranges::transform(description.threads, outside.block.begin(), narrow);
  solution.block = narrow(static_cast<int64_t>(launch::SaturatingProduct(outside.block)));
  solution.tile_m = narrow(description.tile[0]);
  solution.tile_n = narrow(description.tile[1]);
  solution.depth = narrow(description.tile[2]);
  solution.takes_split = false;

  const auto takes = [&](std::string_view name) { return HasArgument(outside.arguments, name); };
  if (!takes("alpha")) solution.problem.fixed_alpha = 1;
  if (!takes("beta")) solution.problem.fixed_beta = 0;
  const auto has_batch = [](const std::string& size) {
    return absl::StrContains(size, "Batch") && !absl::StrContains(size, "NoBatch");
  };
  if (!takes("SizesFree2") && std::ranges::none_of(outside.grid, has_batch))
    solution.constraints.push_back({"CustomKernel", Axis::kBatch, Constraint::kAtMost, 1});
  // The library then picks its grid as for Stream-K.
  const auto is_any_size = [](const std::string& size) {
    return size.starts_with("Persistent") || size.starts_with("StreamK") || size == "ComputeUnits";
  };
  if (!takes("ItersPerTile") && std::ranges::any_of(outside.grid, is_any_size)) solution.persistent = 1;
}

absl::Status SetOutsideLaunch(const Run& run, launch::Launch& launch, Arguments& arguments) {
  const OutsideLaunch& outside = run.solution->outside.value();
  const uint64_t any_size = run.sharing == Sharing::kNone ? run.compute_units : run.shared_grid;
  const std::map<std::string_view, uint64_t> sizes = {
      {"One", 1},
      {"TilesX", run.TilesM()},
      {"TilesY", run.TilesN()},
      {"Batch", run.shape.batch},
      {"TilesXY", run.TilesM() * run.TilesN()},
      {"TilesXYBatch", run.Tiles()},
      {"TilesXYBatchGSU", run.Tiles() * run.split},
      {"TilesYGSU", run.TilesN() * run.split},
      {"PersistentWithBatch", any_size * run.shape.batch},
      {"StreamKWithBatch", any_size * run.shape.batch},
      {"PersistentNoBatch", any_size},
      {"PersistentGrid", any_size},
      {"StreamKNoBatch", any_size},
      {"ComputeUnits", run.compute_units},
  };
  for (size_t axis = 0; axis < outside.grid.size(); ++axis) {
    const auto size = sizes.find(outside.grid[axis]);
    if (size == sizes.end())
      return absl::UnimplementedError(
          absl::StrFormat("its grid size \"%s\" is not known", outside.grid[axis]));
    launch.grid[axis] = size->second;
  }
  if (run.Takes("numWG") && run.solution->argument_version >= 1)
    launch.grid = {launch::SaturatingProduct(launch.grid), 1, 1};
  launch.block = outside.block;

  arguments.SetWord("ConstantOne", 1);
  arguments.SetWord("SizeSumDiv2", run.shape.k / 2);
  arguments.SetWord("ComputeUnits", run.compute_units);
  arguments.SetWord("PersistentGrid", any_size);
  arguments.SetWord("OutputBF16", run.problem.d == Type::kBf16 ? 1 : 0);
  arguments.SetWord("SplitK", std::bit_width(run.split) - 1);
  arguments.SetWord("StrideCK", run.split > 1 ? run.shape.m * run.shape.n : 0);
  return absl::OkStatus();
}

}  // namespace wavegate::tensile
