#include "analyzers/launch/tensile/helper_kernels.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace wavegate::tensile {
namespace {

using launch::Field;
using launch::Launch;
using Names = std::vector<std::string>;

constexpr uint64_t kBlock = 256;
// Smaller outputs are converted one element at a time.
constexpr uint64_t kLeastVectorized = 2049;
// rocBLAS's conversion kernels loop over the parts in groups of this many.
constexpr uint32_t kClassicUnroll = 16;

std::string Letter(Type type, bool complex = false) {
  if (type == Type::kFp8Fnuz) return "F8N";
  if (type == Type::kBf8Fnuz) return "B8N";
  const auto found = std::ranges::find_if(
      DataTypes(), [&](const DataType& each) { return each.type == type && each.complex == complex; });
  return found == DataTypes().end() ? "" : std::string(found->letter);
}

void AppendIf(bool condition, const Names& more, Names& names) {
  if (condition) names.insert(names.end(), more.begin(), more.end());
}

class HelperBuilder {
 public:
  HelperBuilder(const Run& run, Arguments arguments, const FindKernel& find)
      : run_(run), arguments_(std::move(arguments)), find_(find) {
    arguments_.Set("workspace", Field::Pointer("workspace"));
    arguments_.SetWord("strideW0", run.shape.m);
    arguments_.SetWord("strideW1", run.shape.m * run.shape.n);
    arguments_.SetWord("parts", run.split);
  }

  absl::StatusOr<HelperLaunches> Build() {
    if (problem_.gate)
      return absl::UnimplementedError("the kernels that finish a gated sum are not launched");
    HelperLaunches launches;
    const bool atomics = run_.accumulation != Accumulation::kSecondKernel;
    if (atomics && !run_.solution->classic) {
      return absl::UnimplementedError("TensileLite's beta-only kernels are not launched");
    }
    if (atomics) {
      absl::StatusOr<Launch> before = ClassicBetaOnly();
      if (!before.ok()) return before.status();
      launches.before = *std::move(before);
    }
    if (run_.accumulation != Accumulation::kAtomicsInOutput) {
      absl::StatusOr<Launch> after = run_.solution->classic ? ClassicConversion() : Conversion();
      if (!after.ok()) return after.status();
      launches.after = *std::move(after);
    }
    return launches;
  }

 private:
  uint64_t Elements() const { return run_.shape.m * run_.shape.n * run_.shape.batch; }

  // Each work-item handles `width` elements.
  absl::StatusOr<Launch> Start(const std::string& name, uint64_t width) const {
    const std::optional<launch::KernelRef> code = find_(name);
    if (!code) return absl::NotFoundError(absl::StrFormat("no Kernels.so file beside it has %s", name));
    return Launch{
        .code = *code, .grid = {CeilDiv(Elements(), kBlock * width), 1, 1}, .block = {kBlock, 1, 1}};
  }

  absl::StatusOr<Launch> BindInOrder(absl::StatusOr<Launch> launch, const Names& names) const {
    if (!launch.ok()) return launch;
    absl::StatusOr<std::vector<Field>> fields = arguments_.BindInOrder(*launch->code.kernel, names);
    if (!fields.ok()) return fields.status();
    launch->arguments = *std::move(fields);
    return launch;
  }

  std::string ClassicStem() const {
    return absl::StrCat("Cijk_", Letter(problem_.d, problem_.complex), problem_.pointer_arrays ? "_GB" : "");
  }

  absl::StatusOr<Launch> ClassicBetaOnly() const {
    const bool in_workspace = run_.accumulation == Accumulation::kAtomicsInWorkspace;
    Names names{in_workspace ? "workspace" : "D", "C"};
    AppendIf(problem_.pointer_arrays, {"OffsetD", "OffsetC"}, names);
    AppendIf(
        true,
        {"strideW0", "strideW1", "strideC0", "strideC1", "SizesFree0", "SizesFree1", "SizesFree2", "beta"},
        names);
    return BindInOrder(Start(ClassicStem() + (in_workspace ? "_GA" : ""), 1), names);
  }

  absl::StatusOr<Launch> ClassicConversion() {
    const std::string stem = ClassicStem() + "_PostGSU";
    std::string name = stem;
    if (run_.accumulation == Accumulation::kAtomicsInWorkspace) {
      // The one part already has alpha and beta in it.
      arguments_.SetWord("parts", 1);
      arguments_.Set("alpha", Field::Value(problem_.compute, 1));
      arguments_.Set("beta", Field::Value(problem_.compute, 0));
    } else if (run_.split <= kClassicUnroll) {
      absl::StrAppend(&name, run_.split);
    } else {
      absl::StrAppend(&name, ((run_.split - 1) % kClassicUnroll) + 1, "_mod", kClassicUnroll);
    }
    if (!find_(name)) name = stem;  // This one is not unrolled, so it takes any number of parts.
    const bool pairs = run_.shape.m % 2 == 0 && find_(name + "_VW2");

    Names names{"D", "workspace", "C"};
    AppendIf(problem_.pointer_arrays, {"OffsetD", "OffsetC"}, names);
    AppendIf(true,
             {"alpha", "beta", "strideD0", "strideD1", "strideW0", "strideW1", "strideC0", "strideC1",
              "SizesFree0", "SizesFree1", "SizesFree2", "parts"},
             names);
    return BindInOrder(pairs ? Start(name + "_VW2", 2) : Start(name, 1), names);
  }

  std::string ConversionName(uint64_t width) const {
    const bool integers = problem_.a == Type::kI8;
    std::string name =
        absl::StrCat("Cijk_", Letter(integers ? Type::kI32 : problem_.compute), Letter(problem_.d));
    if (problem_.pointer_arrays) name += "_GB";
    if (problem_.bias != Along::kAbsent && problem_.gradient) {
      const Type type = problem_.bias_source == Tensor::kD ? problem_.compute : run_.bias_type;
      absl::StrAppendFormat(&name, "_DBias%s_BiasSrc%c", Letter(type),
                            'A' + static_cast<int>(problem_.bias_source));
    } else if (problem_.bias != Along::kAbsent) {
      name += "_Bias" + Letter(run_.bias_type);
    }
    if (FactorAxis() == Along::kN) name += "_FDN";
    if (FactorAxis() == Along::kEither) name += "_FDMN";
    if (problem_.uses_e) name += (problem_.gradient ? "_Grad" : "_Aux") + Letter(problem_.e);
    if (!problem_.activations.empty())
      name += (problem_.every_activation ? "_A" : "_HA") + Letter(problem_.compute);
    if (problem_.scale_ab != Scaling::kNone)
      name += problem_.scale_ab == Scaling::kVector ? "_ScaleABVec" : "_ScaleAB";
    if (problem_.scale_cd) name += "_ScaleCD";
    if (problem_.alpha_vector != Along::kAbsent) name += "_ScaleAlphaVec";
    const uint32_t unroll = std::min(std::bit_ceil(run_.split), run_.solution->split_unroll);
    return absl::StrCat(name, "_PostGSU", unroll, "_VW", width);
  }

  Along FactorAxis() const {
    return std::max(problem_.gradient ? Along::kAbsent : problem_.bias, problem_.alpha_vector);
  }

  Names ConversionMembers() const {
    const bool bias =
        problem_.bias != Along::kAbsent && !(problem_.gradient && problem_.bias_source == Tensor::kD);
    Names names;
    AppendIf(problem_.uses_e, {"E"}, names);
    AppendIf(true, {"D", "workspace", "C"}, names);
    AppendIf(bias, {"bias"}, names);
    AppendIf(problem_.scale_ab != Scaling::kNone, {"AddressScaleA", "AddressScaleB"}, names);
    AppendIf(problem_.scale_cd, {"AddressScaleC", "AddressScaleD"}, names);
    AppendIf(problem_.alpha_vector != Along::kAbsent, {"AddressScaleAlphaVec"}, names);
    AppendIf(true, {"alpha", "beta"}, names);
    AppendIf(!problem_.activations.empty(), {"activationAlpha", "activationBeta", "activationType"}, names);
    AppendIf(problem_.uses_e, {"StrideE0", "StrideE1"}, names);
    AppendIf(true, {"strideD0", "strideD1", "strideW0", "strideW1", "strideC0", "strideC1"}, names);
    AppendIf(bias, {"StrideBias"}, names);
    AppendIf(true, {"SizesFree0", "SizesFree1", "SizesFree2", "parts"}, names);
    AppendIf(FactorAxis() == Along::kEither, {"factorDim"}, names);
    return names;
  }

  // TensileLite's takes one packed struct.
  absl::StatusOr<Launch> Conversion() const {
    uint64_t width = 1;
    if (Elements() >= kLeastVectorized && run_.shape.m % 2 == 0) {
      width = run_.shape.m % 4 == 0 && problem_.a != Type::kF64 ? 4 : 2;
    }
    absl::StatusOr<Launch> launch = Start(ConversionName(width), width);
    if (!launch.ok()) return launch;
    launch->arguments = arguments_.Pack(ConversionMembers());
    const object::Kernel& kernel = *launch->code.kernel;
    const Field& last = launch->arguments.back();
    if (kernel.arguments.empty() || kernel.arguments.front().size != last.offset + last.bytes.size()) {
      return absl::UnimplementedError(
          absl::StrFormat("the arguments of %s are not the known ones", kernel.name));
    }
    return launch;
  }

  const Run& run_;
  const ProblemType& problem_ = run_.problem;
  Arguments arguments_;
  const FindKernel& find_;
};

}  // namespace

absl::StatusOr<HelperLaunches> MakeHelperLaunches(const Run& run, Arguments arguments,
                                                  const FindKernel& find) {
  const bool alone = run.split == 1 || run.sums_on_host || run.accumulation == Accumulation::kSameKernel;
  if (alone) return HelperLaunches{};
  return HelperBuilder(run, std::move(arguments), find).Build();
}

}  // namespace wavegate::tensile
