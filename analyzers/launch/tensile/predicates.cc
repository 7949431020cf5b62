#include "analyzers/launch/tensile/predicates.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace wavegate::tensile {
namespace {

using object::msgpack::Value;

// Predicates that hold for every plan: they restate the problem type, express a preference of the library, or
// bound a workspace or a grid that the planner sizes itself.
constexpr auto kAlwaysTrue = std::to_array<std::string_view>({
    "AIGreaterThanEqual",
    "AILessThanEqual",
    "Activation",
    "ActivationComputeType",
    "ActivationNoGuard",
    "AmaxDCheck",
    "ArithmeticUnitCompatible",
    "BiasDataTypeWhiteList",
    "BiasSrcWhiteList",
    "CDStridesEqual",
    "DataTypeE",
    "DataTypeMXSA",
    "DataTypeMXSB",
    "DeterministicMode",
    "F32XdlMathOp",
    "Fp16AltImplRound",
    "GateResidualDataTypeWhiteList",
    "GroupedGemm",
    "HighPrecisionAccumulate",
    "KernelLanguageCompatible",
    "LaunchLimits",
    "MXBlockA",
    "MXBlockB",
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
    "UseGateResidual",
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

// The predicates that must all hold. Of alternatives it takes the first, since a plan need meet only one.
std::vector<Value> Conjuncts(Value root) {
  std::vector<Value> pending{root};
  std::vector<Value> leaves;
  for (size_t i = 0; i < pending.size(); ++i) {
    const Value predicate = pending[i];
    const std::string_view type = predicate["type"].Text();
    if (type == "And") {
      std::ranges::copy(predicate["value"].Items(), std::back_inserter(pending));
    } else if (type == "Or" || type == "AMDGPU") {
      pending.push_back(type == "Or" ? predicate["value"].At(0) : predicate["value"]);
    } else if (predicate) {
      leaves.push_back(predicate);
    }
  }
  return leaves;
}

class PredicateReader {
 public:
  PredicateReader(std::span<const std::string> assumed, Solution& solution)
      : assumed_(assumed), solution_(solution) {}

  void Read(Value entry) {
    // The others say which GPU the solution is tuned for.
    for (const Value predicate : Conjuncts(entry["hardwarePredicate"])) {
      if (predicate["type"].Text() == "CUCount")
        solution_.compute_units = std::max<uint32_t>(predicate["value"].Integer(), 1);
    }
    for (const char* key : {"problemPredicate", "taskPredicate"}) {
      for (const Value predicate : Conjuncts(entry[key]))
        ReadPredicate(predicate["type"].Text(), predicate["index"].Integer(), predicate["value"]);
    }
  }

 private:
  void Refuse(const std::string& reason) {
    if (solution_.unsupported.empty()) solution_.unsupported = reason;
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
    const int64_t elements =
        ((int64_t{8} << 32) / launch::Info(type).Bits() / (problem_.complex ? 2 : 1)) - 1;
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
    if (std::ranges::find(kAlwaysTrue, type) != kAlwaysTrue.end()) return;
    if (ReadSizePredicate(type, index, value)) return;
    if (type == "StrideAEqual" || type == "StrideBEqual" || type == "StrideCEqual" ||
        type == "StrideDEqual") {
      ReadStridePredicate(type, index, value.Integer());
    } else if (type == "ActivationEnumWhiteList") {
      if (!problem_.activations.empty()) ReadActivations(value);
    } else if (type == "BetaZero" || type == "BetaOne") {
      problem_.fixed_beta = type == "BetaOne" ? 1 : 0;
    } else if (type == "FusedGemmA2A") {
      if (value.Flag()) Refuse("it exchanges its result with other GPUs");
    } else if (type == "Fp16AltImpl") {
      problem_.multiply = Type::kBf16;
    } else if (type == "CEqualsD") {
      problem_.c_equals_d = true;
    } else if (double number = 0; (type == "AlphaValue" || type == "BetaValue") && value.IsText() &&
                                  absl::SimpleAtod(std::string(value.Text()), &number)) {
      (type == "AlphaValue" ? problem_.fixed_alpha : problem_.fixed_beta) = number;
    } else if (std::ranges::find(assumed_, type) != assumed_.end()) {
      solution_.assumed.emplace_back(type);
    } else {
      Refuse(absl::StrFormat(
          "its predicate %s is not known (if packed matrices of any size meet it, give --assume %s)", type,
          type));
    }
  }

  const std::span<const std::string> assumed_;
  Solution& solution_;
  ProblemType& problem_ = solution_.problem;
};

}  // namespace

void ReadPredicates(Value entry, std::span<const std::string> assumed, Solution& solution) {
  PredicateReader(assumed, solution).Read(entry);
}

}  // namespace wavegate::tensile
