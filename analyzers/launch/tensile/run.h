// One replay of one solution, with every choice made.
#pragma once

#include <cstdint>

#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/solution.h"

namespace wavegate::tensile {

inline uint64_t CeilDiv(uint64_t dividend, uint64_t divisor) { return (dividend + divisor - 1) / divisor; }

// How a kernel that runs on any grid shares out the work.
enum class Sharing : uint8_t {
  kNone,        // It has a workgroup for each tile.
  kWholeTiles,  // Each workgroup takes every so-manyth tile.
  kIterations,  // Stream-K: each takes an even share of the iterations, and hands on a tile that it does not
                // end.
  kParts,       // Each takes one part of one tile's sum, and a second kernel adds the parts up.
  kQueues,      // Each draws tiles, or parts of tiles, from queues.
};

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
  // Whether the vectors that may run along either axis run along n.
  bool along_n = false;
  uint32_t split = 1;
  Accumulation accumulation = Accumulation::kSecondKernel;
  uint32_t compute_units = 1;
  Sharing sharing = Sharing::kNone;
  uint64_t shared_grid = 0;
  // How many tiles are queued in halves.
  uint64_t halved_tiles = 0;
  // The kernels that finish a split sum are not at hand, so the output is the parts themselves.
  bool sums_on_host = false;

  bool Takes(std::string_view name) const { return HasArgument(ArgumentsOf(*solution, *code.kernel), name); }
  // Integers are summed as integers, even where the epilogue works in floats.
  Type PartType() const { return problem.multiply == Type::kI8 ? Type::kI32 : problem.compute; }
  uint64_t TilesM() const { return CeilDiv(shape.m, solution->tile_m); }
  uint64_t TilesN() const { return CeilDiv(shape.n, solution->tile_n); }
  uint64_t Tiles() const { return TilesM() * TilesN() * shape.batch; }
  uint64_t IterationsPerTile() const { return std::max<uint64_t>(CeilDiv(shape.k, solution->depth), 1); }
  // In the workspace of a split sum, the parts of a bias gradient follow those of D.
  uint64_t BiasSums() const { return problem.gradient ? std::max(shape.m, shape.n) : 0; }
  bool Splits(Accumulation way) const { return split > 1 && accumulation == way; }
  // Whether the output to judge is the workspace.
  bool LeavesParts() const { return sums_on_host && !Splits(Accumulation::kAtomicsInOutput); }
};

}  // namespace wavegate::tensile
