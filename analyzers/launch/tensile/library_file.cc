#include "analyzers/launch/tensile/library_file.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "analyzers/launch/tensile/msgpack.h"

namespace wavegate::tensile {
namespace {

using msgpack::Value;

// Predicates that hold for every plan: they restate the problem type, express a preference of the library, or
// bound a workspace or a grid that the planner sizes itself.
constexpr auto kAlwaysTrue = std::to_array<std::string_view>({
    "Activation",
    "ActivationComputeType",
    "ActivationNoGuard",
    "AmaxDCheck",
    "ArithmeticUnitCompatible",
    "BiasDataTypeWhiteList",
    "BiasSrcWhiteList",
    "CDStridesEqual",
    "DataTypeE",
    "DeterministicMode",
    "F32XdlMathOp",
    "Fp16AltImplRound",
    "GroupedGemm",
    "HighPrecisionAccumulate",
    "KernelLanguageCompatible",
    "OperationIdentifierEqual",
    "PersistentKernelCheck",
    "Sparse",
    "StochasticRounding",
    "StridedBatched",
    "SupportDeviceUserArguments",
    "SwizzleTensorA",
    "SwizzleTensorB",
    "SynchronizerSizeCheck",
    "TruePred",
    "TypesEqual",
    "UseBias",
    "UseE",
    "UseGradient",
    "UseScaleAB",
    "UseScaleAlphaVec",
    "UseScaleCD",
    "WorkgroupMappingXCCCheck",
    "WorkgroupNumberCheck",
    "WorkspaceCheck",
});

struct SizePredicate {
  std::string_view name;
  Axis axis;
  Constraint::Kind kind;
};
constexpr auto kSizePredicates = std::to_array<SizePredicate>({
    {"Free0SizeMultiple", Axis::kM, Constraint::kMultipleOf},
    {"Free1SizeMultiple", Axis::kN, Constraint::kMultipleOf},
    {"BatchSizeMultiple", Axis::kBatch, Constraint::kMultipleOf},
    {"BoundSizeMultiple", Axis::kK, Constraint::kMultipleOf},
    {"LeadingFree0SizesGreaterOrEqual", Axis::kM, Constraint::kAtLeast},
    {"LeadingFree1SizesGreaterOrEqual", Axis::kN, Constraint::kAtLeast},
});

class SolutionReader {
 public:
  Solution Read(Value entry) {
    solution_.index = entry["index"].Integer();
    solution_.classic = !entry["kernelName"];
    solution_.kernel = entry[solution_.classic ? "name" : "kernelName"].Text();
    ReadTypes(entry["problemType"]);
    ReadEpilogue(entry["problemType"]);
    ReadSizeMapping(entry["sizeMapping"]);
    const Value support = entry["internalArgsSupport"];
    solution_.argument_version = static_cast<int>(support["version"].Integer());
    solution_.takes_split = support["gsu"].Flag(!solution_.classic);
    solution_.takes_mapping = support["wgm"].Flag();
    solution_.takes_stagger = support["staggerU"].Flag();

    std::vector<Value> pending{entry["problemPredicate"], entry["hardwarePredicate"], entry["taskPredicate"]};
    for (size_t i = 0; i < pending.size(); ++i) {
      const Value predicate = pending[i];
      const std::string_view type = predicate["type"].Text();
      if (type == "And") {
        std::ranges::copy(predicate["value"].Items(), std::back_inserter(pending));
      } else if (type == "AMDGPU") {
        pending.push_back(predicate["value"]);
      } else if (predicate) {
        ReadPredicate(type, predicate["index"].Integer(), predicate["value"]);
      }
    }
    CheckParameters(solution_);
    return std::move(solution_);
  }

 private:
  void Refuse(const std::string& reason) {
    if (solution_.unsupported.empty()) solution_.unsupported = reason;
  }

  const DataType& ReadType(Value value) {
    std::string_view name = value.Text();
    if (name.ends_with("_fnuz")) name.remove_suffix(std::string_view("_fnuz").size());
    // Where A and B differ, the narrower stands for both.
    if (name == "Float8BFloat8" || name == "BFloat8Float8") name = "BFloat8";
    const auto found = std::ranges::find(DataTypes(), name, &DataType::name);
    if (found != DataTypes().end()) return *found;
    Refuse(absl::StrFormat("it has elements of type \"%s\"", name));
    return DataTypes().front();
  }

  void ReadTypes(Value type) {
    const std::string_view operation = type["operationIdentifier"].Text();
    const auto has = [&](std::string_view part) { return operation.find(part) != std::string_view::npos; };
    problem_.transpose_a = has("_Alik");
    problem_.transpose_b = has("_Bjlk");
    problem_.conjugate_a = has("C_B");
    problem_.conjugate_b = has("C_Cijk");
    if (!(problem_.transpose_a || has("_Ailk")) || !(problem_.transpose_b || has("_Bljk"))) {
      Refuse(absl::StrFormat("its operation, \"%s\", is not a batched GEMM", operation));
    }
    problem_.complex = ReadType(type["dType"]).complex;
    problem_.a = ReadType(type["aType"]).type;
    problem_.b = ReadType(type["bType"]).type;
    problem_.d = ReadType(type["dType"]).type;
    problem_.e = type["useE"].Flag() && type["eType"] ? ReadType(type["eType"]).type : problem_.d;
    problem_.multiply = type["computeInputType"] ? ReadType(type["computeInputType"]).type : problem_.a;
    if (type["computeType"]) {
      problem_.compute = ReadType(type["computeType"]).type;
    } else if (type["highPrecisionAccumulate"].Flag()) {
      problem_.compute = problem_.a == Type::kI8 ? Type::kI32 : Type::kF32;
    } else {
      problem_.compute = problem_.d;
    }
    problem_.pointer_arrays = !type["stridedBatched"].Flag(true);
    problem_.grouped = type["groupedGemm"].Flag();
    problem_.swizzle_a = type["swizzleTensorA"].Flag();
    problem_.swizzle_b = type["swizzleTensorB"].Flag();
    if (!type["useBeta"].Flag(true)) problem_.fixed_beta = 0;
    if (type["sparse"].Flag()) Refuse("it multiplies a sparse matrix");
  }

  void ReadEpilogue(Value type) {
    problem_.bias = static_cast<Along>(type["useBias"].Integer() & 3);
    if (problem_.bias != Along::kAbsent) {
      for (const Value item : type["biasDataTypeWhiteList"].Items()) {
        problem_.bias_types.push_back(ReadType(item).type);
      }
    }
    problem_.bias_source = static_cast<Tensor>(type["biasSrcWhiteList"].At(0).Integer(3) & 3);
    problem_.alpha_vector = static_cast<Along>(type["useScaleAlphaVec"].Integer() & 3);
    if (const Value scale = type["useScaleAB"]; scale.IsText() ? !scale.Text().empty() : scale.Flag()) {
      problem_.scale_ab = scale.IsText() && scale.Text() == "Vector" ? Scaling::kVector : Scaling::kScalar;
    }
    problem_.scale_cd = type["useScaleCD"].Flag();
    problem_.uses_e = type["useE"].Flag();
    problem_.gradient = type["useGradient"].Flag();
    problem_.amax = type["outputAmaxD"].Flag();
    const std::string_view activation = type["activationType"].Text();
    if (activation == "All" || activation == "Hipblaslt_all") {
      problem_.activations = {launch::Activation::kNone};
    } else if (!activation.empty() && activation != "None") {
      Refuse(absl::StrFormat("it has the fixed activation \"%s\"", activation));
    }
  }

  void ReadSizeMapping(Value mapping) {
    const auto number = [&](std::string_view key) { return static_cast<int>(mapping[key].Integer()); };
    solution_.tile_m = mapping["macroTile"].At(0).Integer();
    solution_.tile_n = mapping["macroTile"].At(1).Integer();
    solution_.depth = number("depthU");
    solution_.block = 1;
    for (const Value extent : mapping["workGroup"].Items())
      solution_.block *= static_cast<uint32_t>(extent.Integer());
    solution_.split = number("globalSplitU");
    solution_.accumulation = static_cast<Accumulation>(number("globalAccumulation") & 3);
    solution_.split_unroll = mapping["globalSplitUPGR"].Integer(solution_.split_unroll);
    solution_.split_coalesced = mapping["globalSplitUCoalesced"].Flag();
    solution_.split_round_robin = mapping["globalSplitUWorkGroupMappingRoundRobin"].Flag();
    solution_.persistent = number("persistentKernel");
    solution_.stagger = number("staggerU");
    solution_.stagger_shift = number("staggerStrideShift");
    solution_.stagger_mapping = number("staggerUMapping");
    solution_.mapping = number("workGroupMapping");
    solution_.xcc = std::max(number("workGroupMappingXCC"), 1);
    solution_.xcc_group = number("workGroupMappingXCCGroup");
    if (number("packBatchDims") != 0) Refuse("it packs the batch into a free index");
    if (number("persistentKernelAlongBatch") != 0) Refuse("it is persistent along the batch");
  }

  void Require(std::string_view predicate, Axis axis, Constraint::Kind kind, int64_t value) {
    const uint64_t bounded = std::clamp<int64_t>(value, 0, std::numeric_limits<uint32_t>::max());
    solution_.constraints.push_back({std::string(predicate), axis, kind, bounded});
  }

  // The axis whose size is the leading dimension.
  Axis Leading(Tensor tensor) const {
    if (tensor == Tensor::kA) return problem_.transpose_a ? Axis::kK : Axis::kM;
    if (tensor == Tensor::kB) return problem_.transpose_b ? Axis::kN : Axis::kK;
    return Axis::kM;
  }

  // A tile's last byte must lie within the 32 bits of a buffer offset.
  void LimitOffsets(std::string_view predicate, Tensor tensor, Type type, Value extent, Value shift) {
    const int64_t elements = ((int64_t{1} << 32) / launch::Info(type).bytes / (problem_.complex ? 2 : 1)) - 1;
    const int64_t shifted = std::clamp<int64_t>(shift.Integer(), 0, elements);
    Require(predicate, Leading(tensor), Constraint::kAtMost,
            (elements - shifted) / std::max<int64_t>(extent.Integer(), 1));
  }

  // Plans pack every matrix, but can repeat C along an axis.
  void ReadStridePredicate(std::string_view type, int64_t index, int64_t stride) {
    const auto tensor = static_cast<Tensor>(type[std::string_view("Stride").size()] - 'A');
    if (tensor == Tensor::kC && stride == 0 && (index == 0 || index == 1)) {
      problem_.broadcast_c[index] = true;
    } else if (index == 1) {
      Require(type, Leading(tensor), Constraint::kAtLeast, stride);
      Require(type, Leading(tensor), Constraint::kAtMost, stride);
    } else if (index != 0 || stride != 1) {
      Refuse(absl::StrFormat("its predicate %s needs a matrix that is not packed", type));
    }
  }

  bool ReadSizePredicate(std::string_view type, int64_t index, Value value) {
    const auto axis = static_cast<Axis>(index & 3);
    if (const auto* known = std::ranges::find(kSizePredicates, type, &SizePredicate::name);
        known != kSizePredicates.end()) {
      Require(type, known->axis, known->kind, value.Integer());
    } else if (type == "SizeMultiple") {
      Require(type, axis, Constraint::kMultipleOf, value.Integer());
    } else if (type == "SizeGreaterThan") {
      Require(type, axis, Constraint::kAtLeast, static_cast<uint32_t>(value.Integer()) + int64_t{1});
    } else if (type == "SizeLessThan") {
      Require(type, axis, Constraint::kAtMost, static_cast<uint32_t>(value.Integer()) - int64_t{1});
    } else if (type == "SizeEqual" || type == "BatchSizeEqual") {
      Require(type, type == "SizeEqual" ? axis : Axis::kBatch, Constraint::kAtLeast, value.Integer());
      Require(type, type == "SizeEqual" ? axis : Axis::kBatch, Constraint::kAtMost, value.Integer());
    } else if (type == "GlobalSplitUCheckMinK" && value.IsArray()) {
      solution_.least_k_per_part = static_cast<uint32_t>(value.At(0).Integer());
    } else if (type == "GlobalSplitUCheckMinK") {
      Require(type, Axis::kK, Constraint::kAtLeast, value.Integer());
    } else if (type == "BufferLoadOffsetLimitCheck") {
      LimitOffsets(type, Tensor::kA, problem_.a, value["DUorMT0"], value["ShiftPtrElemA"]);
      LimitOffsets(type, Tensor::kB, problem_.b, value["DUorMT1"], value["ShiftPtrElemB"]);
    } else if (type == "BufferLoadOffsetLimitCheck_Beta" || type == "BufferStoreOffsetLimitCheck") {
      LimitOffsets(type, Tensor::kD, problem_.d, value, Value());
    } else {
      return false;
    }
    return true;
  }

  void ReadActivations(Value names) {
    problem_.activations.clear();
    for (const Value name : names.Items()) {
      if (const auto known = launch::FindActivation(absl::AsciiStrToLower(std::string(name.Text())))) {
        problem_.activations.push_back(*known);
      }
    }
    if (problem_.activations.empty()) Refuse("none of its activations is known");
  }

  void ReadPredicate(std::string_view type, int64_t index, Value value) {
    if (std::ranges::find(kAlwaysTrue, type) != kAlwaysTrue.end() || type == "Processor") return;
    if (ReadSizePredicate(type, index, value)) return;
    if (type == "StrideAEqual" || type == "StrideBEqual" || type == "StrideCEqual" ||
        type == "StrideDEqual") {
      ReadStridePredicate(type, index, value.Integer());
    } else if (type == "ActivationEnumWhiteList") {
      if (!problem_.activations.empty()) ReadActivations(value);
    } else if (type == "CUCount") {
      solution_.compute_units = std::max<uint32_t>(value.Integer(), 1);
    } else if (type == "Fp16AltImpl") {
      problem_.multiply = Type::kBf16;
    } else if (type == "CEqualsD") {
      problem_.c_equals_d = true;
    } else if (double beta = 0; type == "BetaValue" && absl::SimpleAtod(std::string(value.Text()), &beta)) {
      problem_.fixed_beta = beta;
    } else {
      Refuse(absl::StrFormat("its predicate %s is not known", type));
    }
  }

  Solution solution_;
  ProblemType& problem_ = solution_.problem;
};

}  // namespace

absl::StatusOr<std::vector<Solution>> ReadSolutions(std::string_view bytes) {
  std::vector<Solution> solutions;
  try {
    const auto add = [&](Value entry) { solutions.push_back(SolutionReader().Read(entry)); };
    if (msgpack::ForEachItem(bytes, "solutions", add)) return solutions;
    return absl::InvalidArgumentError("it has no list of solutions");
  } catch (const std::runtime_error& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace wavegate::tensile
