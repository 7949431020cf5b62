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

// The factors of an MX operand: one for each `block` elements along k.
struct BlockScaling {
  uint32_t block = 0;  // 0 if there are none.
  Type type = launch::kE8m0;
};

// The order of those factors in memory. The first three are numbered as in a .dat file.
enum class ScaleLayout : uint8_t { kLikeOperand, kShuffled, kByDepth, kUnknown };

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
  // The narrower of what A and B are converted to, and the type of sums, alpha and beta.
  Type multiply = Type::kF32;
  Type compute = Type::kF32;

  Along bias = Along::kAbsent;
  std::vector<Type> bias_types;
  Along alpha_vector = Along::kAbsent;
  Scaling scale_ab = Scaling::kNone;
  bool scale_cd = false;
  // Those that an argument selects among. Empty if the kernel has no activation.
  std::vector<launch::Activation> activations;
  // It has all of Tensile's activations, and not only hipBLASLt's.
  bool every_activation = false;
  // The type of a matrix that multiplies the result and is added to it.
  std::optional<Type> gate;
  bool uses_e = false;
  // With a gradient E is an input, and the bias is an output that sums `bias_source`.
  bool gradient = false;
  Tensor bias_source = Tensor::kD;
  bool amax = false;

  bool pointer_arrays = false;
  bool grouped = false;
  bool swizzle_a = false;
  bool swizzle_b = false;
  // The operand that stores two of every four elements along k, beside a matrix of their positions.
  std::optional<Tensor> sparse;
  bool positions_transposed = false;  // K is not their contiguous axis.
  BlockScaling blocks_a;
  BlockScaling blocks_b;
  ScaleLayout scale_layout = ScaleLayout::kUnknown;
  // Which of C's axes, m and n, have a stride of 0.
  std::array<bool, 2> broadcast_c{};
  bool c_equals_d = false;
  std::optional<double> fixed_alpha;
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

// How a kernel from another generator, such as Triton, is launched.
struct OutsideLaunch {
  // Named as TensileLite's own kernels name them.
  std::vector<object::Argument> arguments;
  std::array<uint64_t, 3> block{1, 1, 1};
  std::array<std::string, 3> grid;  // Such as "TilesX".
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
  // These two tell apart Stream-K kernels that have the same arguments.
  bool may_use_queues = false;
  bool whole_tiles_only = false;
  uint32_t stagger = 0;
  uint32_t stagger_shift = 0;
  uint32_t stagger_mapping = 0;
  int mapping = 1;                // 0 chooses from the GPU.
  bool mapping_is_curve = false;  // `mapping` packs the sizes of a space-filling curve.
  int xcc = 1;                    // -1 chooses from the GPU, and changes how the mapping is packed.
  int xcc_group = 0;              // -1 means the number of compute units.
  std::optional<uint32_t> compute_units;

  // What the kernel reads from its arguments.
  int argument_version = 2;
  bool takes_split = true;
  bool takes_mapping = true;
  bool takes_stagger = true;
  // False where `takes_split` is only TensileLite's default, which a hand-written kernel need not follow.
  bool states_its_split = false;
  std::optional<OutsideLaunch> outside;

  std::vector<Constraint> constraints;
  // A split sum needs at least this much of k for each part.
  uint64_t least_k_per_part = 0;
  // False if nothing says which sizes the kernel handles.
  bool states_its_limits = true;
  // The unknown predicates that the user has said hold.
  std::vector<std::string> assumed;
  // Why no shape can be replayed. Empty if one can.
  std::string unsupported;
};

std::span<const object::Argument> ArgumentsOf(const Solution& solution, const object::Kernel& kernel);

uint64_t& SizeOf(launch::Shape& shape, Axis axis);

// Skipped, naming the predicate, unless the solution applies to the shape.
absl::Status CheckShape(const Solution& solution, launch::Shape shape, uint32_t split);

// The nearest shape that the constraints allow, if there is one.
launch::Shape FitShape(const Solution& solution, launch::Shape shape, uint32_t split);

// Sets `unsupported` if a parameter is out of range, so that the planner can rely on all of them.
void CheckParameters(Solution& solution);

}  // namespace wavegate::tensile
