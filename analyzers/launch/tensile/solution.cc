#include "analyzers/launch/tensile/solution.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "absl/strings/str_format.h"

namespace wavegate::tensile {
namespace {

constexpr uint32_t kLargestTile = 1 << 16;
constexpr uint32_t kLargestScaledBlock = 128;
constexpr int kLargestSplit = (1 << 14) - 1;

constexpr auto kDataTypes = std::to_array<DataType>({
    {"Float8", "F8", Type::kFp8},
    {"BFloat8", "B8", Type::kBf8},
    {"Float6", "F6", Type::kFp6},
    {"BFloat6", "B6", Type::kBf6},
    {"Float4", "F4", Type::kFp4},
    {"E8", "E8", launch::kE8m0},
    {"Int8", "I8", Type::kI8},
    {"Int32", "I", Type::kI32},
    {"Half", "H", Type::kF16},
    {"BFloat16", "B", Type::kBf16},
    {"Float", "S", Type::kF32},
    {"XFloat32", "X", Type::kF32},
    {"Double", "D", Type::kF64},
    {"ComplexFloat", "C", Type::kF32, true},
    {"ComplexDouble", "Z", Type::kF64, true},
});

std::vector<Constraint> AllConstraints(const Solution& solution, uint32_t split) {
  std::vector<Constraint> all = solution.constraints;
  if (split > 1) {
    all.push_back(
        {"GlobalSplitUCheckMinK", Axis::kK, Constraint::kAtLeast, solution.least_k_per_part * split});
  }
  // No predicate says so, but these outputs have no batch axis.
  const ProblemType& problem = solution.problem;
  if (problem.amax) all.push_back({"amax", Axis::kBatch, Constraint::kAtMost, 1});
  if (problem.gradient && problem.bias != Along::kAbsent && problem.bias_source != Tensor::kD)
    all.push_back({"bias gradient", Axis::kBatch, Constraint::kAtMost, 1});
  // A swizzled matrix is stored in blocks of 16 rows by 64 bytes.
  for (const bool a : {true, false}) {
    if (!(a ? problem.swizzle_a : problem.swizzle_b)) continue;
    const std::string predicate = a ? "SwizzleTensorA" : "SwizzleTensorB";
    const uint32_t bits = launch::Info(a ? problem.a : problem.b).Bits();
    all.push_back({predicate, a ? Axis::kM : Axis::kN, Constraint::kMultipleOf, 16});
    all.push_back({predicate, Axis::kK, Constraint::kMultipleOf, 64 * 8 / bits});
  }
  // A byte holds the positions for eight elements.
  if (problem.sparse) all.push_back({"Sparse", Axis::kK, Constraint::kMultipleOf, 8});
  for (const auto& [predicate, block] :
       {std::pair("MXBlockA", problem.blocks_a.block), std::pair("MXBlockB", problem.blocks_b.block)}) {
    if (block != 0) all.push_back({predicate, Axis::kK, Constraint::kMultipleOf, block});
  }
  // Each column of packed elements starts on a byte.
  if (launch::Info(problem.a).IsPacked())
    all.push_back({"packed A", problem.transpose_a ? Axis::kK : Axis::kM, Constraint::kMultipleOf, 4});
  if (launch::Info(problem.b).IsPacked())
    all.push_back({"packed B", problem.transpose_b ? Axis::kN : Axis::kK, Constraint::kMultipleOf, 4});
  return all;
}

bool Holds(const Constraint& constraint, uint64_t size) {
  if (constraint.kind == Constraint::kMultipleOf) return size % constraint.value == 0;
  return constraint.kind == Constraint::kAtLeast ? size >= constraint.value : size <= constraint.value;
}

}  // namespace

std::span<const DataType> DataTypes() { return kDataTypes; }

std::span<const object::Argument> ArgumentsOf(const Solution& solution, const object::Kernel& kernel) {
  return solution.outside ? solution.outside->arguments : kernel.arguments;
}

uint64_t& SizeOf(launch::Shape& shape, Axis axis) {
  return *std::array{&shape.m, &shape.n, &shape.batch, &shape.k}[static_cast<size_t>(axis)];
}

absl::Status CheckShape(const Solution& solution, launch::Shape shape, uint32_t split) {
  constexpr auto kAxes = std::to_array<std::string_view>({"M", "N", "batch", "K"});
  constexpr auto kKinds = std::to_array<std::string_view>({"a multiple of", "at least", "at most"});
  for (const Constraint& constraint : AllConstraints(solution, split)) {
    if (Holds(constraint, SizeOf(shape, constraint.axis))) continue;
    return launch::Skipped(absl::StrFormat("%s: %s must be %s %d", constraint.predicate,
                                           kAxes[static_cast<size_t>(constraint.axis)],
                                           kKinds[constraint.kind], constraint.value));
  }
  return absl::OkStatus();
}

launch::Shape FitShape(const Solution& solution, launch::Shape shape, uint32_t split) {
  const std::vector<Constraint> constraints = AllConstraints(solution, split);
  for (const Axis axis : {Axis::kM, Axis::kN, Axis::kBatch, Axis::kK}) {
    uint64_t& size = SizeOf(shape, axis);
    uint64_t step = 1;
    uint64_t most = std::numeric_limits<uint32_t>::max();
    for (const Constraint& constraint : constraints) {
      if (constraint.axis != axis) continue;
      if (constraint.kind == Constraint::kMultipleOf) step = std::min(std::lcm(step, constraint.value), most);
      if (constraint.kind == Constraint::kAtLeast) size = std::max(size, constraint.value);
      if (constraint.kind == Constraint::kAtMost) most = std::min(most, constraint.value);
    }
    step = std::max<uint64_t>(step, 1);
    size = std::min((size + step - 1) / step, most / step) * step;
  }
  return shape;
}

void CheckParameters(Solution& solution) {
  std::erase_if(solution.constraints, [](const Constraint& constraint) {
    return constraint.kind == Constraint::kMultipleOf && constraint.value <= 1;
  });
  const auto bad_extent = [](uint32_t extent) { return extent == 0 || extent > kLargestTile; };
  if (solution.split == 0) solution.split = 1;  // Stream-K solutions may say so.
  if (solution.problem.bias_types.empty()) solution.problem.bias_types = {solution.problem.compute};
  if (!solution.unsupported.empty()) return;
  const ProblemType& problem = solution.problem;
  if (bad_extent(solution.tile_m) || bad_extent(solution.tile_n) || bad_extent(solution.depth)) {
    solution.unsupported = "its macro tile is not known";
  } else if (solution.split < -1 || solution.split > kLargestSplit) {
    solution.unsupported = absl::StrFormat("its split factor is %d", solution.split);
  } else if (solution.argument_version < 0 || solution.argument_version > 3) {
    solution.unsupported = absl::StrFormat("its arguments are of version %d", solution.argument_version);
  } else if (solution.stagger_shift > 31) {
    solution.unsupported = "its stagger stride is out of range";
  } else if (std::max(problem.blocks_a.block, problem.blocks_b.block) > kLargestScaledBlock) {
    solution.unsupported = "its blocks of scaled elements are too long";
  } else if (problem.sparse && (problem.complex || problem.gradient || problem.swizzle_a ||
                                problem.swizzle_b || problem.blocks_a.block + problem.blocks_b.block != 0)) {
    solution.unsupported =
        "it has a sparse matrix as well as complex, swizzled or scaled ones, or a gradient";
  } else if ((problem.swizzle_a && launch::Info(problem.a).Bits() == 6) ||
             (problem.swizzle_b && launch::Info(problem.b).Bits() == 6)) {
    solution.unsupported = "it has a swizzled matrix of six-bit elements";
  }
}

}  // namespace wavegate::tensile
