// A Tensile solution: one GEMM kernel, with the parameters that its library launches it with.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "analyzers/launch/plan/plan.h"

namespace wavegate::tensile {

using launch::Type;

// An element type as Tensile names it.
struct DataType {
  std::string_view name;    // In a .dat file.
  std::string_view letter;  // In kernel names.
  Type type;
  bool complex = false;
};
// A longer letter comes ahead of one that it starts with.
std::span<const DataType> DataTypes();

// What a vector runs along. kEither takes the choice as an argument.
enum class Along : uint8_t { kAbsent, kM, kN, kEither };
enum class Scaling : uint8_t { kNone, kScalar, kVector };
enum class Tensor : uint8_t { kA, kB, kC, kD };

// Matrices are column-major. The 8-bit floats are named as OCP here, whichever encoding the target has.
struct ProblemType {
  bool transpose_a = false;
  bool transpose_b = false;
  bool conjugate_a = false;
  bool conjugate_b = false;
  bool complex = false;
  Type a = Type::kF32;
  Type b = Type::kF32;
  Type d = Type::kF32;
  Type e = Type::kF32;
  // What A and B are converted to, and the type of sums, alpha and beta.
  Type multiply = Type::kF32;
  Type compute = Type::kF32;

  Along bias = Along::kAbsent;
  std::vector<Type> bias_types;
  Along alpha_vector = Along::kAbsent;
  Scaling scale_ab = Scaling::kNone;
  bool scale_cd = false;
  // Those that an argument selects among. Empty if the kernel has no activation.
  std::vector<launch::Activation> activations;
  bool uses_e = false;
  // With a gradient E is an input, and the bias is an output that sums `bias_source`.
  bool gradient = false;
  Tensor bias_source = Tensor::kD;
  bool amax = false;

  bool pointer_arrays = false;
  bool grouped = false;
  bool swizzle_a = false;
  bool swizzle_b = false;
  // Which of C's axes, m and n, have a stride of 0.
  std::array<bool, 2> broadcast_c{};
  bool c_equals_d = false;
  std::optional<double> fixed_beta;
};

// How the parts of a split sum come together.
enum class Accumulation : uint8_t {
  kAtomicsInOutput,
  kAtomicsInWorkspace,
  kSecondKernel,
  kSameKernel,
};

// In Tensile's order.
enum class Axis : uint8_t { kM, kN, kBatch, kK };

// A predicate on one size.
struct Constraint {
  enum Kind : uint8_t { kMultipleOf, kAtLeast, kAtMost };
  std::string predicate;
  Axis axis;
  Kind kind;
  uint64_t value;
};

struct Solution {
  // Empty without a .dat file.
  std::optional<uint32_t> index;
  std::string kernel;
  // rocBLAS's Tensile, which fixes in the code much that TensileLite passes as arguments.
  bool classic = false;
  ProblemType problem;

  uint32_t tile_m = 1;
  uint32_t tile_n = 1;
  uint32_t depth = 1;
  uint32_t block = 0;

  int split = 1;  // -1 chooses from the shape.
  Accumulation accumulation = Accumulation::kSecondKernel;
  uint32_t split_unroll = 16;  // The most parts that a conversion kernel is unrolled for.
  bool split_coalesced = false;
  bool split_round_robin = false;
  int persistent = 0;  // Workgroups per compute unit; -1 chooses from the shape.
  uint32_t stagger = 0;
  uint32_t stagger_shift = 0;
  uint32_t stagger_mapping = 0;
  int mapping = 1;
  int xcc = 1;
  int xcc_group = 0;  // -1 means the number of compute units.
  std::optional<uint32_t> compute_units;

  // What the kernel reads from its arguments.
  int argument_version = 2;
  bool takes_split = true;
  bool takes_mapping = true;
  bool takes_stagger = true;

  std::vector<Constraint> constraints;
  // A split sum needs at least this much of k for each part.
  uint64_t least_k_per_part = 0;
  // False if nothing says which sizes the kernel handles.
  bool states_its_limits = true;
  // Why no shape can be replayed. Empty if one can.
  std::string unsupported;
};

uint64_t& SizeOf(launch::Shape& shape, Axis axis);

// Skipped, naming the predicate, unless the solution applies to the shape.
absl::Status CheckShape(const Solution& solution, launch::Shape shape, uint32_t split);

// The nearest shape that the constraints allow, if there is one.
launch::Shape FitShape(const Solution& solution, launch::Shape shape, uint32_t split);

// Sets `unsupported` if a parameter is out of range, so that the planner can rely on all of them.
void CheckParameters(Solution& solution);

}  // namespace wavegate::tensile
