#include "analyzers/launch/tensile/operands.h"

#include "analyzers/launch/reference/inputs.h"

namespace wavegate::tensile {
namespace {

using launch::Role;
using launch::View;

// A or B, seen as `rows` by k.
struct Operand {
  std::string name;
  Type type;
  uint64_t rows;
  bool k_is_contiguous;
  bool swizzled;
  bool sparse;
  BlockScaling blocks;
};

struct Views {
  View elements;
  View positions;
  View scales;
};

uint64_t RoundUp(uint64_t size, uint64_t step) { return CeilDiv(size, step) * step; }

class OperandBuilder {
 public:
  OperandBuilder(const Run& run, Matrices& matrices, launch::Plan& plan)
      : run_(run), matrices_(matrices), plan_(plan) {}

  // Each view is `rows` by its share of k.
  Views Build(const Operand& operand) {
    Views views{AddElements(operand)};
    if (operand.sparse) views.positions = AddPositions(operand);
    if (operand.blocks.block != 0) views.scales = AddScales(operand);
    return views;
  }

 private:
  View Add(const std::string& name, Type type, uint64_t rows, uint64_t depth, bool k_is_contiguous) {
    const auto [inner, outer] = k_is_contiguous ? std::pair(depth, rows) : std::pair(rows, depth);
    const View stored = matrices_.AddMatrix(name, type, inner, outer, Role::kInput);
    matrices_.Pass(name, stored);
    return k_is_contiguous ? stored.Transposed() : stored;
  }

  View AddElements(const Operand& operand) {
    const View view = Add(operand.name, operand.type, operand.rows, run_.shape.k / (operand.sparse ? 2 : 1),
                          operand.k_is_contiguous);
    if (operand.swizzled) {
      // Blocks of 16 rows by 64 bytes, each as a wave's lanes load it: 16 bytes from each row in turn.
      launch::Buffer& buffer = plan_.Find(operand.name);
      const uint64_t per_lane = 16 * 8 / launch::Info(operand.type).Bits();
      buffer.layout = {
          .view = {run_.shape.batch * buffer.extents[1] / 16, 16, buffer.extents[2] / per_lane, per_lane},
          .order = {0, 2, 1, 3}};
    }
    return view;
  }

  View AddPositions(const Operand& operand) {
    const View view =
        Add("Metadata", Type::kU8, operand.rows, run_.shape.k / 8, !run_.problem.positions_transposed);
    plan_.Find("Metadata").fill = launch::Random{.positions = true};
    return view;
  }

  ScaleLayout LayoutOf(const Operand& operand) const {
    // The host's rearrangements are of scales whose k is contiguous.
    const ScaleLayout layout = run_.problem.scale_layout;
    return layout == ScaleLayout::kLikeOperand || operand.k_is_contiguous ? layout : ScaleLayout::kUnknown;
  }

  View AddScales(const Operand& operand) {
    const std::string name = "MXS" + operand.name;
    const ScaleLayout layout = LayoutOf(operand);
    const uint64_t batch = run_.shape.batch;
    const uint64_t per_instruction = std::max(128U / operand.blocks.block, 1U);
    uint64_t rows = operand.rows;
    uint64_t depth = run_.shape.k / operand.blocks.block;
    if (layout == ScaleLayout::kByDepth) {
      depth = RoundUp(depth, per_instruction);
    } else if (layout != ScaleLayout::kLikeOperand) {
      rows = RoundUp(rows, 32);
      depth = RoundUp(depth, 8);
    }
    const View view = Add(name, operand.blocks.type, rows, depth, operand.k_is_contiguous);
    launch::Buffer& buffer = plan_.Find(name);
    buffer.fill = launch::BlockScaleRange(operand.blocks.type);
    if (layout == ScaleLayout::kShuffled) {
      // Each lane finds in one word the scales of its two rows for two matrix instructions.
      buffer.layout = {.view = {batch * rows / 32, 2, 16, depth / 8, 2, 4}, .order = {0, 3, 5, 2, 4, 1}};
    } else if (layout == ScaleLayout::kByDepth) {
      buffer.layout = {.view = {batch, rows, depth / per_instruction, per_instruction},
                       .order = {0, 2, 1, 3}};
    } else if (layout == ScaleLayout::kUnknown) {
      // Equal scales give the same result in any order.
      buffer.fill = launch::Constant{operand.name == "A" ? 2.0 : 4.0};
      plan_.notes.emplace_back(
          "nothing says in which order the kernel reads its MX scales, so they are all equal, and reading "
          "the "
          "wrong one would not show; its .dat file, or MXScaleFormat in its custom.config, gives the order");
    }
    return view;
  }

  const Run& run_;
  Matrices& matrices_;
  launch::Plan& plan_;
};

}  // namespace

void AddOperands(const Run& run, Matrices& matrices, launch::Plan& plan) {
  const ProblemType& problem = run.problem;
  OperandBuilder builder(run, matrices, plan);
  const Views a = builder.Build({"A", problem.a, run.shape.m, problem.transpose_a, problem.swizzle_a,
                                 problem.sparse == Tensor::kA, problem.blocks_a});
  const Views b = builder.Build({"B", problem.b, run.shape.n, !problem.transpose_b, problem.swizzle_b,
                                 problem.sparse == Tensor::kB, problem.blocks_b});
  launch::Gemm& gemm = plan.gemm.value();
  gemm.a = a.elements;
  gemm.a_positions = a.positions;
  gemm.b = b.elements.Transposed();
  gemm.b_positions = b.positions.Transposed();
  if (a.scales) gemm.a_blocks = {a.scales, problem.blocks_a.block};
  if (b.scales) gemm.b_blocks = {b.scales.Transposed(), problem.blocks_b.block};
}

}  // namespace wavegate::tensile
