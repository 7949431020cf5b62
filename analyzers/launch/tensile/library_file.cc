#include "analyzers/launch/tensile/library_file.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "absl/strings/str_format.h"
#include "analyzers/input/object/msgpack.h"
#include "analyzers/launch/tensile/outside_kernel.h"
#include "analyzers/launch/tensile/predicates.h"

namespace wavegate::tensile {
namespace {

using object::msgpack::Value;

class SolutionReader {
 public:
  Solution Read(Value entry, std::span<const std::string> assumed) {
    solution_.index = entry["index"].Integer();
    solution_.classic = !entry["kernelName"];
    solution_.kernel = entry[solution_.classic ? "name" : "kernelName"].Text();
    ReadTypes(entry["problemType"]);
    ReadOperandForms(entry["problemType"]);
    ReadEpilogue(entry["problemType"]);
    ReadSizeMapping(entry["sizeMapping"]);
    const Value support = entry["internalArgsSupport"];
    solution_.argument_version = static_cast<int>(support["version"].Integer());
    solution_.takes_split = support["gsu"].Flag(!solution_.classic);
    solution_.takes_mapping = support["wgm"].Flag();
    solution_.takes_stagger = support["staggerU"].Flag();

    solution_.states_its_split = support["gsu"].Flag();
    solution_.mapping_is_curve = support["useSFC"].Flag();
    ReadOutsideKernel(entry["customKernel"]);
    ReadPredicates(entry, assumed, solution_);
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
    problem_.multiply = problem_.a;
    if (type["computeInputType"]) problem_.multiply = ReadType(type["computeInputType"]).type;
    if (type["computeInputTypeA"] && type["computeInputTypeB"]) {
      problem_.multiply =
          std::ranges::min(ReadType(type["computeInputTypeA"]).type, ReadType(type["computeInputTypeB"]).type,
                           {}, [](Type each) { return launch::Info(each).ExactLimit(); });
    }
    if (type["computeType"]) {
      problem_.compute = ReadType(type["computeType"]).type;
    } else if (type["highPrecisionAccumulate"].Flag()) {
      problem_.compute = problem_.a == Type::kI8 ? Type::kI32 : Type::kF32;
    } else {
      problem_.compute = problem_.d;
    }
    problem_.pointer_arrays = !type["stridedBatched"].Flag(true);
    problem_.grouped = type["groupedGemm"].Flag();
    if (!type["useBeta"].Flag(true)) problem_.fixed_beta = 0;
  }

  BlockScaling ReadBlockScaling(Value block, Value type) {
    if (block.Integer() == 0) return {};
    return {static_cast<uint32_t>(block.Integer()), type ? ReadType(type).type : launch::kE8m0};
  }

  void ReadOperandForms(Value type) {
    problem_.swizzle_a = type["swizzleTensorA"].Flag();
    problem_.swizzle_b = type["swizzleTensorB"].Flag();
    if (type["sparse"].Flag()) problem_.sparse = type["sparse"].Integer() == 2 ? Tensor::kB : Tensor::kA;
    problem_.positions_transposed = type["metadataLayout"].Flag();
    problem_.blocks_a = ReadBlockScaling(type["mxBlockA"], type["mxTypeA"]);
    problem_.blocks_b = ReadBlockScaling(type["mxBlockB"], type["mxTypeB"]);
    constexpr auto kUnknown = static_cast<int64_t>(ScaleLayout::kUnknown);
    const uint64_t layout = type["mxScaleFormat"].Integer(kUnknown);
    problem_.scale_layout = static_cast<ScaleLayout>(std::min<uint64_t>(layout, kUnknown));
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
    if (type["useGateResidual"].Flag()) {
      const Value gate = type["gateResidualDataTypeWhiteList"].At(0);
      problem_.gate = gate ? ReadType(gate).type : problem_.b;
    }
    const std::string_view activation = type["activationType"].Text();
    problem_.every_activation = activation == "All";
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
    if (number("workGroupMappingXCC") != 0) solution_.xcc = number("workGroupMappingXCC");
    solution_.xcc_group = number("workGroupMappingXCCGroup");
    solution_.may_use_queues = number("streamK") == 5 || mapping["workAssignment"].Text() == "Hybrid";
    solution_.whole_tiles_only =
        mapping["streamKForceDPOnly"].Flag() || mapping["tileProcessingStrategy"].Text() == "DataParallel";
    if (mapping["clusterDim"].At(0).Integer() > 1 || mapping["clusterDim"].At(1).Integer() > 1)
      Refuse("its workgroups run in clusters");
    if (number("packBatchDims") != 0) Refuse("it packs the batch into a free index");
    if (number("persistentKernelAlongBatch") != 0) Refuse("it is persistent along the batch");
  }

  void ReadOutsideKernel(Value kernel) {
    if (kernel["args"].Items().empty() || kernel["generated"].Flag()) return;
    OutsideDescription description;
    for (const Value argument : kernel["args"].Items()) {
      description.arguments.push_back({std::string(argument["type"].Text()),
                                       std::string(argument["semantic"].Text()),
                                       argument["padding"].Integer(), argument["index"].Integer()});
    }
    for (size_t axis = 0; axis < 3; ++axis) {
      description.tile[axis] = kernel["macrotile"].At(axis).Integer();
      description.threads[axis] = kernel["threads"].At(axis).Integer();
      description.grid[axis] = kernel["grid"].At(axis).Text();
    }
    DescribeOutsideKernel(description, solution_);
  }

  Solution solution_;
  ProblemType& problem_ = solution_.problem;
};

}  // namespace

absl::StatusOr<std::vector<Solution>> ReadSolutions(std::string_view bytes,
                                                    std::span<const std::string> assumed) {
  std::vector<Solution> solutions;
  try {
    const auto add = [&](Value entry) { solutions.push_back(SolutionReader().Read(entry, assumed)); };
    if (object::msgpack::ForEachItem(bytes, "solutions", add)) return solutions;
    return absl::InvalidArgumentError("it has no list of solutions");
  } catch (const std::runtime_error& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace wavegate::tensile
