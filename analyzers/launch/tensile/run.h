// One replay of one solution, with every choice made.
#pragma once

#include <cstdint>

#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/tensile/solution.h"

namespace wavegate::tensile {

inline uint64_t CeilDiv(uint64_t dividend, uint64_t divisor) { return (dividend + divisor - 1) / divisor; }

struct Run {
  const Solution* solution = nullptr;
  // The solution's, with the target's encoding of the 8-bit floats.
  ProblemType problem;
  launch::KernelRef code;
  launch::Shape shape;
  std::complex<double> alpha;
  std::complex<double> beta;
  launch::Activation activation = launch::Activation::kNone;
  Type bias_type = Type::kF32;
  uint32_t split = 1;
  uint32_t compute_units = 1;
  // 0 unless the kernel is Stream-K.
  uint64_t stream_k_grid = 0;
  // The kernels that finish a split sum are not at hand, so the output is the parts themselves.
  bool sums_on_host = false;

  uint64_t TilesM() const { return CeilDiv(shape.m, solution->tile_m); }
  uint64_t TilesN() const { return CeilDiv(shape.n, solution->tile_n); }
  uint64_t Tiles() const { return TilesM() * TilesN() * shape.batch; }
  uint64_t IterationsPerTile() const { return std::max<uint64_t>(CeilDiv(shape.k, solution->depth), 1); }
  // In the workspace of a split sum, the parts of a bias gradient follow those of D.
  uint64_t BiasSums() const { return problem.gradient ? std::max(shape.m, shape.n) : 0; }
  bool Splits(Accumulation accumulation) const { return split > 1 && solution->accumulation == accumulation; }
  // Whether the output to judge is the workspace.
  bool LeavesParts() const { return sums_on_host && !Splits(Accumulation::kAtomicsInOutput); }
};

}  // namespace wavegate::tensile
