#include "analyzers/launch/tensile/problem.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "analyzers/launch/reference/inputs.h"
#include "analyzers/launch/tensile/matrices.h"
#include "analyzers/launch/tensile/operands.h"

namespace wavegate::tensile {
namespace {

using launch::Activation;
using launch::Buffer;
using launch::Field;
using launch::Role;
using launch::View;

// Powers of two, which cost no precision, and all different, so that a swap shows.
constexpr double kScaleA = 2;
constexpr double kScaleB = -1;
constexpr double kScaleC = -2;
constexpr double kScaleD = 0.5;
constexpr launch::Random kScaleRange{.low = -2, .high = 2};

uint32_t TypeCode(Type type) {
  constexpr auto kCodes = std::to_array<std::pair<Type, uint32_t>>({{Type::kF64, 1},
                                                                    {Type::kF16, 4},
                                                                    {Type::kI32, 6},
                                                                    {Type::kBf16, 7},
                                                                    {Type::kI8, 8},
                                                                    {Type::kFp8Fnuz, 11},
                                                                    {Type::kBf8Fnuz, 12},
                                                                    {Type::kFp8, 15},
                                                                    {Type::kBf8, 16}});
  const auto* found = std::ranges::find(kCodes, type, &std::pair<Type, uint32_t>::first);
  return found == kCodes.end() ? 0 : found->second;
}

uint32_t ActivationCode(Activation activation) {
  // In the order of launch::Activation.
  return std::array{0, 5, 3, 10, 12, 8}[static_cast<size_t>(activation)];
}

class ProblemBuilder {
 public:
  ProblemBuilder(const Run& run, launch::Plan& plan, Arguments& arguments)
      : run_(run),
        plan_(plan),
        arguments_(arguments),
        matrices_(run, plan, arguments),
        gemm_(plan.gemm.emplace()) {}

  void Build() {
    gemm_.shape = shape_;
    gemm_.complex = problem_.complex;
    gemm_.conjugate_a = problem_.conjugate_a;
    gemm_.conjugate_b = problem_.conjugate_b;
    gemm_.accumulator = run_.Splits(Accumulation::kAtomicsInOutput) ? problem_.d : problem_.compute;
    gemm_.alpha = run_.alpha;
    gemm_.beta = run_.beta;
    arguments_.SetWords("SizesFree", {shape_.m, shape_.n, shape_.batch});
    arguments_.SetWord("SizesFree0", shape_.m);
    arguments_.SetWord("SizesFree1", shape_.n);
    arguments_.SetWord("SizesFree2", shape_.batch);
    arguments_.SetWord("SizesSum", shape_.k);
    arguments_.SetWord("SizesSum0", shape_.k);
    arguments_.Set("alpha", Scalar(run_.alpha));
    arguments_.Set("beta", Scalar(run_.beta));

    AddOperands(run_, matrices_, plan_);
    AddOutput();
    AddActivation();
    for (const char* name : {"AddressScaleA", "AddressScaleB", "AddressScaleC", "AddressScaleD",
                             "AddressScaleAlphaVec", "bias", "E", "gate"}) {
      arguments_.Set(name, Field::Pointer(""));
    }
    for (const char* name : {"StrideBias", "StrideE0", "StrideE1", "gateType", "strideG0", "strideG1"})
      arguments_.SetWord(name, 0);
    arguments_.SetWord("factorDim", run_.along_n ? 1 : 0);
    arguments_.SetWord("biasType", TypeCode(run_.bias_type));
    if (!run_.sums_on_host) {
      AddScales();
      AddBias();
      AddGate();
      AddSideOutputs();
    }
    std::tie(plan_.Find("A").fill, plan_.Find("B").fill) =
        launch::ChooseOperandRanges(plan_, gemm_, problem_.multiply, gain_ * std::abs(run_.alpha));
  }

 private:
  // A half is passed twice, to fill its word.
  Field Scalar(std::complex<double> value) const {
    if (problem_.complex) return Field::Values(problem_.compute, std::array{value.real(), value.imag()});
    if (problem_.compute == Type::kF16)
      return Field::Values(Type::kF16, std::array{value.real(), value.real()});
    return Field::Value(problem_.compute, value.real());
  }

  void AddOutput() {
    const bool parts = run_.LeavesParts();
    const std::string name = parts ? "workspace" : "D";
    gemm_.d =
        matrices_.AddMatrix(name, parts ? run_.PartType() : problem_.d, shape_.m, shape_.n, Role::kOutput);
    Buffer& output = plan_.buffers.back();
    if (run_.sums_on_host && run_.Splits(Accumulation::kSecondKernel)) {
      output.slices = run_.split;
      output.spare_bytes = run_.split * shape_.batch * run_.BiasSums() * launch::Info(problem_.compute).bytes;
    } else if (run_.sums_on_host) {
      output.fill = launch::Zero{};
    } else if (problem_.c_equals_d) {
      output.fill = launch::Random{};
    }
    matrices_.Pass("D", gemm_.d);

    gemm_.c = gemm_.d;
    if (!problem_.c_equals_d)
      gemm_.c = matrices_.AddMatrix("C", problem_.d, shape_.m, shape_.n, Role::kInput);
    if (problem_.broadcast_c[0]) gemm_.c.row = 0;
    if (problem_.broadcast_c[1]) gemm_.c.column = 0;
    matrices_.Pass("C", gemm_.c);
  }

  void AddActivation() {
    gemm_.activation = run_.activation;
    const bool clamps = run_.activation == Activation::kClamp;
    arguments_.SetWord("activationType", ActivationCode(run_.activation));
    arguments_.Set("activationAlpha", Scalar(clamps ? launch::kClampLow : 0));
    arguments_.Set("activationBeta", Scalar(clamps ? launch::kClampHigh : 0));
  }

  bool RunsAlongM(Along along) const { return along == Along::kEither ? !run_.along_n : along != Along::kN; }

  View AddScalar(const std::string& name, double value) {
    matrices_.Add(name, problem_.compute, {1}, Role::kInput).fill = launch::Constant{value};
    arguments_.Set("Address" + name, Field::Pointer(name));
    return {name};
  }

  void AddScaleVector(const std::string& name, Along along) {
    const bool rows = RunsAlongM(along);
    matrices_.Add(name, problem_.compute, {rows ? shape_.m : shape_.n}, Role::kInput).fill = kScaleRange;
    arguments_.Set("Address" + name, Field::Pointer(name));
    gemm_.scales.push_back(rows ? View{name, 1, 0} : View{name, 0, 1});
    gain_ *= kScaleRange.high;
  }

  void AddScales() {
    if (problem_.scale_ab == Scaling::kScalar) {
      gemm_.scales = {AddScalar("ScaleA", kScaleA), AddScalar("ScaleB", kScaleB)};
      gain_ *= std::abs(kScaleA * kScaleB);
    } else if (problem_.scale_ab == Scaling::kVector) {
      AddScaleVector("ScaleA", Along::kM);
      AddScaleVector("ScaleB", Along::kN);
    }
    if (problem_.scale_cd) {
      gemm_.c_scale = AddScalar("ScaleC", kScaleC);
      gemm_.d_scale = AddScalar("ScaleD", kScaleD);
    }
    if (problem_.alpha_vector != Along::kAbsent) AddScaleVector("ScaleAlphaVec", problem_.alpha_vector);
  }

  void AddBias() {
    if (problem_.bias == Along::kAbsent) return;
    if (problem_.gradient && problem_.bias_source == Tensor::kD) {
      // The kernel leaves the terms of the gradient, unrounded, for a reduction kernel. With a split sum the
      // conversion kernel leaves them in the workspace instead.
      if (run_.Splits(Accumulation::kSecondKernel)) return;
      gemm_.before_scale =
          matrices_.AddMatrix("bias terms", problem_.compute, shape_.m, shape_.n, Role::kOutput);
      arguments_.Set("bias", Field::Pointer("bias terms"));
      return;
    }
    const bool rows = problem_.gradient ? problem_.bias_source == Tensor::kA : RunsAlongM(problem_.bias);
    const uint64_t length = rows ? shape_.m : shape_.n;
    matrices_.Add("bias", run_.bias_type, {shape_.batch, length},
                  problem_.gradient ? Role::kOutput : Role::kInput);
    View& sums = rows ? gemm_.a_sums : gemm_.b_sums;
    (problem_.gradient ? sums : gemm_.bias) = rows ? View{"bias", 1, 0, length} : View{"bias", 0, 1, length};
    arguments_.Set("bias", Field::Pointer("bias"));
    arguments_.SetWord("StrideBias", length);
  }

  void AddGate() {
    if (!problem_.gate) return;
    gemm_.gate = matrices_.AddMatrix("gate", *problem_.gate, shape_.m, shape_.n, Role::kInput);
    plan_.buffers.back().fill = kScaleRange;
    gain_ *= kScaleRange.high;
    arguments_.Set("gate", Field::Pointer("gate"));
    arguments_.SetWord("gateType", TypeCode(*problem_.gate));
    arguments_.SetWord("strideG0", gemm_.gate.column);
    arguments_.SetWord("strideG1", gemm_.gate.batch);
  }

  void AddSideOutputs() {
    if (problem_.uses_e) {
      const View e = matrices_.AddMatrix("E", problem_.e, shape_.m, shape_.n,
                                         problem_.gradient ? Role::kInput : Role::kOutput);
      (problem_.gradient ? gemm_.gradient_at : gemm_.before_activation) = e;
      arguments_.Set("E", Field::Pointer("E"));
      arguments_.SetWord("StrideE0", e.column);
      arguments_.SetWord("StrideE1", e.batch);
    }
    if (problem_.amax) {
      gemm_.largest = {matrices_.Add("amax", problem_.compute, {1}, Role::kOutput).name};
      matrices_.Add("amax workspace", problem_.compute, {run_.Tiles() * run_.split}, Role::kScratch);
      matrices_.Add("amax counter", Type::kU32, {1}, Role::kScratch).fill = launch::Zero{};
      arguments_.Set("AddrAmaxOut", Field::Pointer("amax"));
      arguments_.Set("AmaxWS", Field::Pointer("amax workspace"));
      arguments_.Set("AmaxSync", Field::Pointer("amax counter"));
    }
  }

  const Run& run_;
  const ProblemType& problem_ = run_.problem;
  const launch::Shape& shape_ = run_.shape;
  launch::Plan& plan_;
  Arguments& arguments_;
  Matrices matrices_;
  launch::Gemm& gemm_;
  double gain_ = 1;
};

}  // namespace

void AddProblem(const Run& run, launch::Plan& plan, Arguments& arguments) {
  ProblemBuilder(run, plan, arguments).Build();
}

}  // namespace wavegate::tensile
