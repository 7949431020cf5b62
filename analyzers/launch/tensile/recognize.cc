#include "analyzers/launch/tensile/recognize.h"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/outside_kernel.h"

namespace wavegate::tensile {
namespace {

using launch::Activation;

// "F8BS" gives fp8, bf16 and f32. Empty unless the whole text is type letters.
std::vector<const DataType*> ReadLetters(std::string_view text) {
  std::vector<const DataType*> types;
  while (!text.empty()) {
    const auto found = std::ranges::find_if(
        DataTypes(), [&](const DataType& type) { return text.starts_with(type.letter); });
    if (found == DataTypes().end()) return {};
    types.push_back(&*found);
    text.remove_prefix(found->letter.size());
    if (found->letter.ends_with('8') && text.starts_with('N')) text.remove_prefix(1);  // FNUZ
  }
  return types;
}

// Names look like Cijk_Alik_Bljk_HHS_BH_Bias_MT64x64x32_..., with a parameter in each part.
class Recognizer {
 public:
  explicit Recognizer(const object::Kernel& kernel)
      : kernel_(kernel), parts_(absl::StrSplit(kernel.name, '_')) {
    parts_.erase(parts_.begin(), std::ranges::find(parts_, "Cijk"));
  }

  std::optional<Solution> Run() {
    const bool named = parts_.size() > 3 && parts_[1].starts_with('A') && parts_[2].starts_with('B');
    if (!named && kernel_.custom_config.empty()) return std::nullopt;
    solution_.kernel = kernel_.name;
    solution_.classic = Takes("NumWorkGroups1") || Part("KLA") || Part("KLS");
    solution_.block = BlockInName().value_or(kernel_.max_workgroup_size);
    const bool typed = named && ReadTypesFromName();
    if (!ReadTypesFromConfig() && !typed)
      solution_.unsupported = "neither its name nor its custom.config gives its element types";
    // A lone I8 stands for the inputs and the output, but not the sums.
    if (problem_.compute == Type::kI8) problem_.compute = Type::kI32;
    ReadTile();
    ReadLaunchParameters();
    ReadOutsideKernel();
    ReadOperandForms();
    ReadEpilogue();
    ReadLimits();
    CheckParameters(solution_);
    return std::move(solution_);
  }

 private:
  bool Takes(std::string_view argument) const {
    return HasArgument(ArgumentsOf(solution_, kernel_), argument);
  }
  bool Part(std::string_view part) const { return std::ranges::find(parts_, part) != parts_.end(); }

  // The numbers in the parts that are `prefix` and a number. An "n" stands for a minus sign.
  std::vector<int> Numbers(std::string_view prefix) const {
    std::vector<int> numbers;
    for (const std::string& part : parts_) {
      if (!part.starts_with(prefix)) continue;
      std::string digits = part.substr(prefix.size());
      if (digits.starts_with('n')) digits[0] = '-';
      if (int number = 0; absl::SimpleAtoi(digits, &number)) numbers.push_back(number);
    }
    return numbers;
  }

  std::optional<std::string> Config(const std::string& key) const {
    const auto found = kernel_.custom_config.find(key);
    return found == kernel_.custom_config.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<int> ConfigNumber(const std::string& key) const {
    const std::string text = Config(key).value_or("");
    if (int number = 0; absl::SimpleAtoi(text, &number)) return number;
    if (bool flag = false; absl::SimpleAtob(text, &flag)) return flag ? 1 : 0;
    return std::nullopt;
  }

  // From custom.config, else from the name.
  std::optional<int> Parameter(const std::string& key, std::string_view prefix) const {
    if (const std::optional<int> number = ConfigNumber(key)) return number;
    const std::vector<int> numbers = Numbers(prefix);
    return numbers.empty() ? std::nullopt : std::optional(numbers.front());
  }

  bool Feature(const std::string& key, std::string_view part) const {
    return ConfigNumber("ProblemType." + key).value_or(Part(part) ? 1 : 0) != 0;
  }

  // From WG8_8_1. The metadata of rocBLAS's compiled kernels gives only an upper bound.
  std::optional<uint32_t> BlockInName() const {
    for (size_t i = 0; solution_.classic && i + 2 < parts_.size(); ++i) {
      uint32_t x = 0;
      uint32_t y = 0;
      uint32_t z = 0;
      if (parts_[i].starts_with("WG") && absl::SimpleAtoi(parts_[i].substr(2), &x) &&
          absl::SimpleAtoi(parts_[i + 1], &y) && absl::SimpleAtoi(parts_[i + 2], &z)) {
        return x * y * z;
      }
    }
    return std::nullopt;
  }

  bool ReadTypesFromName() {
    problem_.transpose_a = parts_[1].starts_with("Alik");
    problem_.transpose_b = parts_[2].starts_with("Bjlk");
    problem_.conjugate_a = parts_[1].ends_with('C');
    problem_.conjugate_b = parts_[2].ends_with('C');
    std::vector<const DataType*> types = ReadLetters(parts_[3]);
    std::vector<const DataType*> stored;
    // Classic names run "B" for beta on from a lone type.
    if (solution_.classic && types.size() == 2) types.pop_back();
    // F8H_HHS: A and B as stored, then as multiplied. "BH" is beta and high precision.
    if (types.size() == 2 && parts_.size() > 4 && parts_[4] != "BH")
      stored = std::exchange(types, ReadLetters(parts_[4]));
    if (types.size() == 1 || types.size() == 2) types.insert(types.end(), 2, types.front());
    if (types.size() != 3 && types.size() != 4) return false;
    if (stored.empty()) stored = {types[0], types[types.size() - 3]};
    problem_.complex = types[0]->complex;
    problem_.a = stored[0]->type;
    problem_.b = stored[1]->type;
    problem_.multiply = types[0]->type;
    problem_.d = problem_.e = types[types.size() - 2]->type;
    problem_.compute = types.back()->type;
    // Nothing is summed in an 8-bit float, so such a name has left out the types of the sums and the output.
    if (problem_.compute != Type::kFp8 && problem_.compute != Type::kBf8) return true;
    problem_.compute = Type::kF32;
    return ReadOutputTypeFromMetadata();
  }

  bool ReadOutputTypeFromMetadata() {
    const auto output = std::ranges::find(kernel_.arguments, "D", &object::Argument::name);
    if (output == kernel_.arguments.end()) return false;
    const auto type = std::ranges::find(launch::Types(), output->value_type, &launch::TypeInfo::name);
    if (type == launch::Types().end()) return false;
    problem_.d = problem_.e = type->type;
    return true;
  }

  std::vector<const DataType*> ConfigTypes(const std::string& key) const {
    return ReadLetters(absl::AsciiStrToUpper(Config("ProblemType." + key).value_or("")));
  }

  bool ReadTypesFromConfig() {
    const std::vector<const DataType*> inputs = ConfigTypes("DataType");
    if (inputs.empty()) return false;
    const auto type = [&](const std::string& key, Type absent) {
      const std::vector<const DataType*> types = ConfigTypes(key);
      return types.empty() ? absent : types.front()->type;
    };
    problem_.multiply = inputs.front()->type;
    problem_.complex = inputs.front()->complex;
    problem_.a = type("DataTypeA", inputs.front()->type);
    problem_.b = type("DataTypeB", inputs.back()->type);
    problem_.d = type("DestDataType", problem_.multiply);
    problem_.e = type("DataTypeE", problem_.d);
    problem_.compute = type("ComputeDataType", problem_.d);
    problem_.transpose_a = ConfigNumber("ProblemType.TransposeA").value_or(problem_.transpose_a ? 1 : 0) != 0;
    problem_.transpose_b = ConfigNumber("ProblemType.TransposeB").value_or(problem_.transpose_b ? 1 : 0) != 0;
    return true;
  }

  // The bias types follow "Bias", in its part or the next. A gradient's source comes there too.
  void ReadBias() {
    const auto bias =
        std::ranges::find_if(parts_, [](const std::string& part) { return part.starts_with("Bias"); });
    if (bias == parts_.end() || bias + 1 == parts_.end()) return;
    const std::string& next = *(bias + 1);
    const std::string source = bias->starts_with("BiasSrc") ? bias->substr(bias->size() - 1) : next;
    const bool sums =
        next.starts_with("BiasSrc") || (source.size() == 1 && absl::StrContains("ABD", source) &&
                                        (source != "D" || problem_.compute != Type::kF64));
    if (sums) {
      problem_.gradient = true;
      problem_.bias_source =
          static_cast<Tensor>((next.starts_with("BiasSrc") ? next : source).back() - 'A' & 3);
    }
    if (bias->size() > 4) {
      for (const DataType* type : ReadLetters(bias->substr(4))) problem_.bias_types.push_back(type->type);
    }
  }

  // The arguments are the surest sign of each feature.
  void ReadEpilogue() {
    Along along = Part("FDN") ? Along::kN : Along::kM;
    if (Takes("factorDim")) along = Along::kEither;
    if (Takes("bias")) {
      problem_.bias = ConfigNumber("ProblemType.UseBias") == 2 ? Along::kN : along;
      ReadBias();
    }
    if (Takes("AddressScaleAlphaVec")) problem_.alpha_vector = along;
    if (Takes("AddressScaleA")) {
      const bool vector = Part("SABV") || Config("ProblemType.UseScaleAB") == "Vector";
      problem_.scale_ab = vector ? Scaling::kVector : Scaling::kScalar;
    }
    problem_.scale_cd = Takes("AddressScaleC");
    problem_.uses_e = Takes("E");
    problem_.amax = Takes("AddrAmaxOut");
    for (const std::string& part : parts_) {
      const bool gradient = part.starts_with("Grad");
      if (!gradient && !part.starts_with("Aux")) continue;
      problem_.gradient |= gradient;
      if (const auto types = ReadLetters(part.substr(gradient ? 4 : 3)); !types.empty())
        problem_.e = types[0]->type;
    }
    if (Takes("activationType")) {
      problem_.activations = {Activation::kNone, Activation::kRelu};
      if (!launch::Info(problem_.compute).IsInteger()) problem_.activations.push_back(Activation::kGelu);
      if (problem_.gradient) problem_.activations = {Activation::kGeluGradient};
    }
    problem_.pointer_arrays = Part("GB");
    problem_.grouped = Feature("GroupedGemm", "GG");
    problem_.every_activation = Part("A") || Config("ProblemType.ActivationType") == "all";
    if (Takes("gate")) problem_.gate = problem_.b;
    if (!Takes("beta") && !solution_.classic) problem_.fixed_beta = 0;
    if (solution_.classic && problem_.a == Type::kF16) problem_.multiply = Type::kBf16;  // Some convert so.
  }

  // From a part such as MXAE8B32, which gives the type of the scales and the length of a block.
  BlockScaling ReadBlockScaling(const std::string& operand) {
    if (!Takes("MXS" + operand)) return {};
    std::string type = absl::AsciiStrToUpper(Config("ProblemType.DataTypeMXS" + operand).value_or("E8"));
    int block = ConfigNumber("ProblemType.MXBlock" + operand).value_or(32);
    for (const std::string& part : parts_) {
      const size_t digits = part.find_last_not_of("0123456789") + 1;
      if (!part.starts_with("MX" + operand) || !absl::SimpleAtoi(part.substr(digits), &block)) continue;
      if (digits > 4) type = part.substr(3, digits - 4);
    }
    const std::vector<const DataType*> types = ReadLetters(type);
    if (types.size() == 1 && block > 0) return {static_cast<uint32_t>(block), types[0]->type};
    solution_.unsupported = absl::StrCat("it has MX scales of type \"", type, "\" in blocks of ", block);
    return {};
  }

  void ReadOperandForms() {
    problem_.swizzle_a = Feature("SwizzleTensorA", "STA");
    problem_.swizzle_b = Feature("SwizzleTensorB", "STB");
    if (Takes("MetaData") || Takes("AddressMetadata")) {
      const bool is_b = ConfigNumber("ProblemType.Sparse") == 2 || Part("SPB") || !Numbers("SPBML").empty();
      problem_.sparse = is_b ? Tensor::kB : Tensor::kA;
      problem_.positions_transposed = Feature("MetadataLayout", is_b ? "SPBML1" : "SPAML1");
    }
    problem_.blocks_a = ReadBlockScaling("A");
    problem_.blocks_b = ReadBlockScaling("B");
    // In the order of ScaleLayout, whose last stands for any other.
    constexpr auto kLayouts =
        std::to_array<std::string_view>({"NoSwizzle", "HostPreSwizzle", "InMemorySwizzle"});
    problem_.scale_layout = static_cast<ScaleLayout>(
        std::ranges::find(kLayouts, Config("MXScaleFormat").value_or("")) - kLayouts.begin());
  }

  void ReadOutsideKernel() {
    if (ConfigNumber("CustomKernel.generated").value_or(0) != 0) return;
    OutsideDescription description;
    for (int i = 0;; ++i) {
      const std::string key = absl::StrCat("CustomKernel.args.", i, ".");
      if (!Config(key + "semantic")) break;
      description.arguments.push_back(
          {Config(key + "type").value_or(""), Config(key + "semantic").value_or(""),
           ConfigNumber(key + "padding").value_or(0), ConfigNumber(key + "index").value_or(0)});
    }
    for (int axis = 0; axis < 3; ++axis) {
      description.tile[axis] = ConfigNumber(absl::StrCat("CustomKernel.macrotile.", axis)).value_or(0);
      description.threads[axis] = ConfigNumber(absl::StrCat("CustomKernel.threads.", axis)).value_or(1);
      description.grid[axis] = Config(absl::StrCat("CustomKernel.grid.", axis)).value_or("One");
    }
    if (!description.arguments.empty()) DescribeOutsideKernel(description, solution_);
  }

  void ReadTile() {
    solution_.tile_m = 0;
    for (const std::string& part : parts_) {
      if (!part.starts_with("MT")) continue;
      const std::vector<std::string> sizes = absl::StrSplit(part.substr(2), 'x');
      if (sizes.size() == 3 && absl::SimpleAtoi(sizes[0], &solution_.tile_m) &&
          absl::SimpleAtoi(sizes[1], &solution_.tile_n) && absl::SimpleAtoi(sizes[2], &solution_.depth)) {
        return;
      }
    }
    const auto item = [&](const char* key, int index) -> uint32_t {
      return ConfigNumber(absl::StrCat(key, ".", index)).value_or(0);
    };
    const auto matrix = [&](int index) { return item("MatrixInstruction", index); };
    const bool nine = matrix(8) != 0;
    const auto waves = [&](int axis) {
      return nine ? matrix(5 + axis) * matrix(7 + axis)
                  : item("MIWaveTile", axis) * item("MIWaveGroup", axis);
    };
    // A matrix instruction of several blocks lays `matrix(4)` of them along m.
    const uint32_t blocks_m = std::max(nine ? matrix(4) : 1, 1U);
    solution_.tile_m = matrix(0) * blocks_m * waves(0);
    solution_.tile_n = matrix(1) * (matrix(3) / blocks_m) * waves(1);
    solution_.depth = ConfigNumber("DepthU").value_or(0);
  }

  void ReadLaunchParameters() {
    const auto support = [&](const std::string& key) { return ConfigNumber("InternalSupportParams." + key); };
    solution_.argument_version = support("KernArgsVersion").value_or(Takes("numWG") ? 2 : 0);
    solution_.takes_split = !solution_.classic && support("SupportUserGSU") != 0;
    solution_.states_its_split = Part("GSUAMB") || Part("GSUAMBSK") || support("SupportUserGSU") == 1;
    solution_.takes_mapping = support("SupportCustomWGM") != 0;
    solution_.takes_stagger = support("SupportCustomStaggerU") != 0;
    solution_.split = Parameter("GlobalSplitU", "GSU").value_or(Part("GSUM") ? 2 : 1);  // M for many.
    solution_.mapping = Parameter("WorkGroupMapping", "WGM").value_or(1);
    solution_.mapping_is_curve = support("UseSFC").value_or(0) != 0 || !Numbers("SFA").empty();
    if (solution_.mapping_is_curve) solution_.mapping = 0x01010101;  // Two levels of 1 by 1.
    if (const int xcc = Parameter("WorkGroupMappingXCC", "WGMXCC").value_or(0); xcc != 0) solution_.xcc = xcc;
    solution_.may_use_queues = Parameter("StreamK", "SK") == 5 || Config("WorkAssignment") == "Hybrid";
    solution_.whole_tiles_only = Parameter("StreamKForceDPOnly", "SKFDPO").value_or(0) != 0 ||
                                 Config("TileProcessingStrategy") == "DataParallel";
    solution_.xcc_group =
        Parameter("WorkGroupMappingXCCGroup", "WGMXCCG").value_or(solution_.xcc > 1 ? -1 : 0);
    solution_.persistent = Parameter("PersistentKernel", "PK").value_or(0);
    solution_.stagger = Parameter("StaggerU", "SU").value_or(0);
    const uint32_t stride = Parameter("StaggerUStride", "SUS").value_or(256);
    const uint32_t step = std::max(solution_.depth * launch::Info(problem_.multiply).bytes, 1U);
    solution_.stagger_shift = std::bit_width(std::max(stride / step, 1U)) - 1;

    if (Takes("Synchronizer")) {
      solution_.accumulation = Accumulation::kSameKernel;
    } else if (Part("GSUASB") || Config("GlobalSplitUAlgorithm") == "SingleBuffer") {
      solution_.accumulation =
          problem_.compute == problem_.d ? Accumulation::kAtomicsInOutput : Accumulation::kAtomicsInWorkspace;
    }
  }

  void ReadLimits() {
    // TensileLite abbreviates both free indices to AFEM.
    std::vector<int> free = Numbers("AFEM");
    const int unsure = free.size() == 1 ? free[0] : 1;
    if (free.size() != 2) free = {unsure, unsure};
    const std::optional<int> m = Parameter("AssertFree0ElementMultiple", "AF0EM");
    const std::optional<int> n = Parameter("AssertFree1ElementMultiple", "AF1EM");
    const std::optional<int> k = Parameter("AssertSummationElementMultiple", "ASEM");
    solution_.states_its_limits = m || k;
    const auto require = [&](const char* predicate, Axis axis, Constraint::Kind kind, int value) {
      solution_.constraints.push_back({predicate, axis, kind, static_cast<uint64_t>(std::max(value, 0))});
    };
    require("Free0SizeMultiple", Axis::kM, Constraint::kMultipleOf, m.value_or(free[0]));
    require("Free1SizeMultiple", Axis::kN, Constraint::kMultipleOf, n.value_or(free[1]));
    require("BoundSizeMultiple", Axis::kK, Constraint::kMultipleOf, k.value_or(1));
    // An edge tile shifts its loads back by their width, which must fit in the matrix.
    if (!problem_.transpose_a) {
      require("LeadingFree0SizesGreaterOrEqual", Axis::kM, Constraint::kAtLeast,
              Parameter("GlobalReadVectorWidthA", solution_.classic ? "GLVWA" : "GRVWA").value_or(1));
    }
    if (problem_.transpose_b) {
      require("LeadingFree1SizesGreaterOrEqual", Axis::kN, Constraint::kAtLeast,
              Parameter("GlobalReadVectorWidthB", solution_.classic ? "GLVWB" : "GRVWB").value_or(1));
    }
  }

  const object::Kernel& kernel_;
  std::vector<std::string> parts_;  // From "Cijk" on.
  Solution solution_;
  ProblemType& problem_ = solution_.problem;
};

}  // namespace

std::optional<Solution> Recognize(const object::Kernel& kernel) { return Recognizer(kernel).Run(); }

}  // namespace wavegate::tensile
