#include "analyzers/launch/tensile/work_sharing.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace wavegate::tensile {
namespace {

using launch::Field;
using launch::Role;
using launch::Skipped;

// One for each chiplet of the largest GPU. Their counters come ahead of the flags, each in a cache line.
constexpr uint64_t kQueues = 8;
constexpr uint64_t kQueueWords = kQueues * 128 / sizeof(uint32_t);
// In a kernel that can share either way, this bit of the third word chooses queues.
constexpr uint32_t kUsesQueues = 1U << 30;

uint64_t IterationsPerHalf(const Run& run) { return CeilDiv(run.IterationsPerTile(), 2); }
uint64_t Halves(const Run& run) { return CeilDiv(run.IterationsPerTile(), IterationsPerHalf(run)); }
uint64_t QueuedItems(const Run& run) { return run.Tiles() + (run.halved_tiles * (Halves(run) - 1)); }

void AddHandoff(const Run& run, uint64_t partial_tiles, uint64_t flags, launch::Plan& plan,
                Arguments& arguments) {
  std::vector<uint64_t> extents{partial_tiles, run.solution->tile_n, run.solution->tile_m};
  if (run.problem.complex) extents.push_back(2);
  plan.buffers.push_back({"workspace", run.problem.compute, extents, Role::kScratch, launch::Poison{}});
  plan.buffers.push_back({"flags", Type::kU32, {flags}, Role::kScratch, launch::Zero{}});
  arguments.Set("AddressWS", Field::Pointer("workspace"));
  arguments.Set("AddressFlags", Field::Pointer("flags"));
}

void ShareIterations(const Run& run, launch::Plan& plan, Arguments& arguments) {
  const uint64_t grid = run.shared_grid;
  const uint64_t tiles = run.Tiles();
  const uint64_t iterations = run.IterationsPerTile();
  AddHandoff(run, grid, grid, plan, arguments);
  // The two-tile modes share out only what does not divide evenly, plus one tile for each workgroup.
  const uint64_t shared = tiles % grid == 0 ? grid : std::min(tiles, grid + (tiles % grid));
  const bool two_tile = run.Takes("skGrid") || run.Takes("skGridAndTiles");
  arguments.SetWord("SKItersPerWG",
                    two_tile ? shared * iterations / grid : CeilDiv(tiles * iterations, grid));
  arguments.SetWord("skExtraIters", shared * iterations % grid);
  arguments.SetWord("skTiles", shared);
  if (std::max(grid, shared) <= 0xffff) arguments.SetWord("skGridAndTiles", grid << 16 | shared);
}

void ShareQueues(const Run& run, launch::Plan& plan, Arguments& arguments) {
  const uint64_t slots = std::max(run.shared_grid, QueuedItems(run));
  AddHandoff(run, std::max(run.shared_grid, run.halved_tiles * Halves(run)), kQueueWords + slots, plan,
             arguments);
  // A kernel that can share either way declares the same six words under the other way's names.
  const bool either_way = !run.Takes("TotalItems");
  const auto set = [&](const char* name, const char* other_name, uint64_t value) {
    arguments.SetWord(either_way ? other_name : name, value);
  };
  set("TotalItems", "MagicNumberItersPerTile", QueuedItems(run));
  set("SKTiles", "MagicShiftItersPerTile", run.halved_tiles | (either_way ? kUsesQueues : 0));
  set("SKSplit", "SKItersPerWG", Halves(run));
  set("SKItersPerWI", "skGrid", IterationsPerHalf(run));
  set("SKGrid", "skTiles", run.shared_grid);
}

}  // namespace

absl::StatusOr<Sharing> UsualSharing(const Solution& solution, const object::Kernel& kernel) {
  const auto takes = [&](std::string_view name) { return HasArgument(ArgumentsOf(solution, kernel), name); };
  if (!takes("ItersPerTile")) return Sharing::kNone;
  if (takes("PersistentGrid") || solution.whole_tiles_only) return Sharing::kWholeTiles;
  if (!takes("AddressFlags")) return absl::UnimplementedError("it is an atomic Stream-K kernel");
  return takes("TotalItems") ? Sharing::kQueues : Sharing::kIterations;
}

bool CanShareParts(const Run& run) {
  return run.sharing == Sharing::kIterations && run.Takes("skTiles") && !run.Takes("skExtraIters") &&
         !run.problem.amax && !run.problem.gradient;
}

uint64_t UsualGrid(const Run& run) {
  const uint64_t most = run.sharing == Sharing::kIterations
                            ? CeilDiv(run.Tiles() * run.IterationsPerTile(), 2)
                            : QueuedItems(run);
  return std::min<uint64_t>(run.compute_units, most);
}

absl::Status ChooseSharedGrid(const launch::Settings& settings, Run& run) {
  // It runs one iteration even then, and only a zero alpha keeps that from reading A and B.
  if (run.shape.k == 0) run.alpha = 0;
  if (const uint32_t parts = settings.split_k.value_or(1); parts > 1) {
    if (!CanShareParts(run)) return Skipped("this Stream-K or persistent kernel takes no split factor");
    if (parts > run.IterationsPerTile()) return Skipped("K must have an iteration for each part of the sum");
    run.sharing = Sharing::kParts;
    run.split = parts;
    run.accumulation = Accumulation::kSecondKernel;
    run.shared_grid = run.Tiles() * parts;
    return absl::OkStatus();
  }
  run.shared_grid = settings.stream_k_grid.value_or(UsualGrid(run));
  // A queue with no workgroup of its own is never emptied.
  const uint64_t least = run.sharing == Sharing::kQueues ? std::min(kQueues, QueuedItems(run)) : 1;
  if (run.shared_grid >= least) return absl::OkStatus();
  return Skipped(absl::StrFormat("its work queues need a grid of at least %d", least));
}

void AddSharing(const Run& run, launch::Plan& plan, Arguments& arguments) {
  const uint64_t iterations = run.IterationsPerTile();
  arguments.SetWord("ItersPerTile", iterations);
  arguments.SetMagic("MagicNumberItersPerTile", "MagicShiftItersPerTile", iterations);
  arguments.SetMagic("MagicNumProblemNumGroupTiles0By1", "MagicShiftProblemNumGroupTiles0By1",
                     run.TilesM() * run.TilesN());
  arguments.SetWord("TotalIters", run.Tiles() * iterations);
  arguments.SetWord("skGrid", run.shared_grid);
  arguments.SetWord("PersistentGrid", run.shared_grid);
  if (run.sharing == Sharing::kIterations) return ShareIterations(run, plan, arguments);
  if (run.sharing == Sharing::kQueues) return ShareQueues(run, plan, arguments);
  const bool in_parts = run.sharing == Sharing::kParts;
  arguments.Set("AddressWS", Field::Pointer(in_parts ? "workspace" : ""));
  arguments.Set("AddressFlags", Field::Pointer(""));
  arguments.SetWord("SKItersPerWG", in_parts ? iterations / run.split : 0);
  arguments.SetWord("skTiles", in_parts ? run.split : 0);
}

}  // namespace wavegate::tensile
