#include "analyzers/launch/tensile/gemm_launch.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_format.h"
#include "analyzers/launch/tensile/outside_kernel.h"
#include "analyzers/launch/tensile/work_sharing.h"
#include "common/base/status_macros.h"

namespace wavegate::tensile {
namespace {

using launch::Field;

// As many as the library allocates.
constexpr uint64_t kSynchronizerWords = 409'600;
// Any values are valid for these. They stand in for what the library predicts from the GPU and draws at
// random.
constexpr uint32_t kChiplets = 8;
constexpr uint32_t kRoundingSeed = 0x9e3779b9;

// Kernels read the header at offset 0, but the metadata of some hand-written ones lists it after the sizes.
std::vector<object::Argument> WithHeaderFirst(std::vector<object::Argument> declared) {
  const auto first = std::ranges::find(declared, "Gemm info", &object::Argument::name);
  if (first == declared.end()) return declared;
  const auto last = std::find_if_not(first + 1, declared.end(), [](const object::Argument& argument) {
    return argument.name.starts_with("kernel info") || argument.name == "numWG";
  });
  const uint32_t start = first->offset;
  const auto bytes = static_cast<uint32_t>((last - first) * sizeof(uint32_t));
  for (object::Argument& argument : std::span(declared.begin(), first)) argument.offset += bytes;
  for (object::Argument& argument : std::span(first, last))
    argument.offset -= std::min(start, argument.offset);
  std::rotate(declared.begin(), first, last);
  return declared;
}

class LaunchBuilder {
 public:
  LaunchBuilder(const Run& run, Arguments arguments, launch::Plan& plan)
      : run_(run), arguments_(std::move(arguments)), plan_(plan) {}

  absl::StatusOr<launch::Launch> Build() {
    launch_.code = run_.code;
    launch_.block = {solution_.block, 1, 1};
    SetGrid();
    if (solution_.outside) WAVEGATE_RETURN_IF_ERROR(SetOutsideLaunch(run_, launch_, arguments_));
    RouteParts();
    if (run_.sharing != Sharing::kNone) AddSharing(run_, plan_, arguments_);
    SetRuntimeFacts();
    SetTileCounts();
    SetPackedWords();
    absl::StatusOr<std::vector<Field>> fields = Bind();
    if (!fields.ok()) return fields.status();
    launch_.arguments = *std::move(fields);
    if (ReadsArgumentsFromTable()) MoveArgumentsToTable();
    return std::move(launch_);
  }

 private:
  // Grouped kernels from before the universal header have no other way to get them.
  bool ReadsArgumentsFromTable() const { return run_.problem.grouped && !run_.Takes("Gemm info"); }

  void SetGrid() {
    launch_.grid = {run_.TilesM(), run_.TilesN() * run_.split, run_.shape.batch};
    const bool ids_in_ttmps = run_.code.code_object->target.has().workgroup_ids_in_ttmps;
    const bool is_flat = solution_.argument_version >= (ids_in_ttmps ? 3 : 1);
    if (run_.sharing != Sharing::kNone) {
      launch_.grid = {run_.shared_grid, 1, 1};
    } else if (solution_.persistent != 0) {
      const uint64_t work = launch_.grid[0] * launch_.grid[1];
      const uint64_t per_unit = solution_.persistent > 0
                                    ? solution_.persistent
                                    : std::max<uint64_t>(work / run_.compute_units * 5 / 8, 1);
      launch_.grid = {std::min(work, per_unit * run_.compute_units), 1, run_.shape.batch};
    } else if (is_flat || ReadsArgumentsFromTable()) {
      launch_.grid = {launch::SaturatingProduct(launch_.grid), 1, 1};
    }
  }

  Field AddScratch(const std::string& name, Type type, std::vector<uint64_t> extents,
                   const launch::Fill& fill) {
    plan_.buffers.push_back({name, type, std::move(extents), launch::Role::kScratch, fill});
    return Field::Pointer(name);
  }

  Field AddWorkspace(std::vector<uint64_t> extents) {
    if (run_.problem.complex) extents.push_back(2);
    return AddScratch("workspace", run_.PartType(), std::move(extents), launch::Poison{});
  }

  void Redirect(const std::string& matrix, const Field& address) {
    arguments_.Set(matrix, address);
    arguments_.Set("Address" + matrix, address);
  }

  // A kernel that splits k writes to the workspace, which has the strides of a packed D.
  void RouteParts() {
    const launch::Shape& shape = run_.shape;
    // A kernel that can finish the sum either way tells which from its counters being null.
    arguments_.Set("dstD", Field::Pointer(run_.LeavesParts() ? "" : "D"));
    arguments_.Set("Synchronizer", Field::Pointer(""));
    arguments_.SetWord("GSUSync", 0);
    if (run_.accumulation == Accumulation::kSameKernel) {
      const uint64_t counters =
          std::max(kSynchronizerWords, run_.Tiles() * solution_.tile_m * solution_.tile_n / 64);
      arguments_.Set("Synchronizer", AddScratch("synchronizer", Type::kU32, {counters}, launch::Zero{}));
      if (run_.split > 1)
        Redirect("D", AddWorkspace({run_.split, run_.Tiles(), solution_.tile_n, solution_.tile_m}));
    } else if (run_.split > 1 && run_.accumulation != Accumulation::kAtomicsInOutput) {
      const uint64_t slices = run_.accumulation == Accumulation::kSecondKernel ? run_.split : 1;
      if (!run_.sums_on_host) AddWorkspace({slices, shape.batch, (shape.n * shape.m) + run_.BiasSums()});
      Redirect("D", Field::Pointer("workspace"));
      Redirect("C", Field::Pointer("workspace"));
    }
  }

  void SetRuntimeFacts() {
    arguments_.SetWord("RNDSeed", kRoundingSeed);
    // Expert scheduling leaves more to the kernel's own waits.
    arguments_.SetWord("ESMRuntimeSupported", 1);
    // The probe of occupancy is off.
    arguments_.Set("ProbeAddr", Field::Pointer(""));
    arguments_.SetWord("ProbeEpoch", 0);
    arguments_.SetWord("ProbeGrid", launch::SaturatingProduct(launch_.grid));
  }

  // What classic kernels are told, and TensileLite's work out for themselves.
  void SetTileCounts() {
    arguments_.SetWord("NumWorkGroups0", run_.TilesM());
    arguments_.SetWord("NumWorkGroups1", run_.TilesN());
    arguments_.SetWord("GridNumWorkGroups0", launch_.grid[0]);
    arguments_.SetMagic("MagicNumberProblemNumGroupTiles0", "MagicShiftProblemNumGroupTiles0", run_.TilesM());

    const uint64_t mapping = std::max<int64_t>(std::abs(int64_t{solution_.mapping}), 1);
    const uint64_t remainder = run_.TilesN() % mapping == 0 ? mapping : run_.TilesN() % mapping;
    arguments_.SetWord("NumFullBlocks", run_.TilesN() / mapping);
    arguments_.SetWord("WgmRemainder1", remainder);
    arguments_.SetWord("MagicNumberWgmRemainder1", ((uint64_t{1} << 31) / remainder) + 1);

    uint64_t stagger = solution_.stagger;
    const uint64_t iterations = run_.shape.k / solution_.depth / run_.split;
    while (stagger > 1 && stagger << solution_.stagger_shift > iterations) stagger /= 2;
    arguments_.SetWord("OrigStaggerUIter", std::max<uint64_t>(stagger, 1) - 1);
  }

  uint32_t Mapping() const {
    if (!solution_.takes_mapping) return 0;
    if (solution_.mapping != 0) return solution_.mapping;
    return static_cast<uint32_t>(std::ceil(std::sqrt(std::max(run_.compute_units / kChiplets, 1U))));
  }

  uint32_t MappingWord() const {
    if (solution_.argument_version < 2 || solution_.mapping_is_curve) return Mapping();
    // The chunk and the split in the upper bits are 0 unless the library predicts better ones.
    if (solution_.xcc < 0) return (Mapping() & 0x3ff) | kChiplets << 10;
    const uint32_t group = solution_.xcc_group < 0 ? run_.compute_units : solution_.xcc_group;
    return (Mapping() & 0xffff) | static_cast<uint32_t>(solution_.xcc) << 16 | group << 22;
  }

  void SetPackedWords() {
    uint32_t first = run_.sharing == Sharing::kNone ? run_.split : 1;
    if (solution_.argument_version == 0) first |= std::min(Mapping(), 0xffU) << 8;
    if (solution_.argument_version >= 2)
      first |= (solution_.split_round_robin ? 1U << 14 : 0) | (solution_.split_coalesced ? 1U << 15 : 0);
    if (solution_.takes_stagger) {
      first |=
          (solution_.stagger & 0xff) << 16 | solution_.stagger_shift << 24 | solution_.stagger_mapping << 29;
    }
    arguments_.SetWord("Gemm info", 1);  // One GEMM, whose arguments follow.
    for (const char* name : {"kernel info", "kernel info0", "internalArgs"}) SetHex(name, first);
    SetHex("kernel info1", MappingWord());
    arguments_.SetWord("numWG", launch_.grid[0]);
  }

  void SetHex(const char* name, uint32_t word) {
    Field field = Field::Value(Type::kU32, word);
    field.text = absl::StrFormat("0x%08x", word);
    arguments_.Set(name, std::move(field));
  }

  absl::StatusOr<std::vector<Field>> Bind() const {
    if (solution_.outside) return arguments_.Bind(solution_.outside->arguments);
    if (kernel_.arguments.empty()) return absl::UnimplementedError("its metadata lists no arguments");
    if (!solution_.classic || !kernel_.arguments.front().name.empty())
      return arguments_.Bind(WithHeaderFirst(kernel_.arguments));
    std::vector<std::string> names{"D", "C", "A", "B"};
    if (run_.problem.pointer_arrays) names.insert(names.end(), {"OffsetD", "OffsetC", "OffsetA", "OffsetB"});
    names.insert(names.end(), {"alpha", "beta", "strideD0", "strideD1", "strideC0", "strideC1", "strideA0",
                               "strideA1", "strideB0", "strideB1", "SizesFree0", "SizesFree1", "SizesFree2",
                               "SizesSum0", "OrigStaggerUIter", "NumWorkGroups0", "NumWorkGroups1"});
    return arguments_.BindInOrder(kernel_, names);
  }

  // The table holds each GEMM's first workgroup, then each GEMM's arguments.
  void MoveArgumentsToTable() {
    const uint64_t bytes = sizeof(uint32_t) + launch::ArgumentBytes(launch_);
    launch::Table table{std::move(launch_.arguments)};
    for (Field& field : table.fields) field.offset += sizeof(uint32_t);
    // The kernel loads more words at once than there are.
    plan_.buffers.push_back({.name = "argument table", .extents = {bytes + 64}, .fill = std::move(table)});
    arguments_.SetWord("gemm count", 1);
    arguments_.Set("user arguments", Field::Pointer(""));
    arguments_.Set("argument table", Field::Pointer("argument table"));
    launch_.arguments =
        arguments_.Pack({"gemm count", "user arguments", "argument table", "numWG", "internalArgs"});
  }

  const Run& run_;
  const Solution& solution_ = *run_.solution;
  const object::Kernel& kernel_ = *run_.code.kernel;
  Arguments arguments_;
  launch::Plan& plan_;
  launch::Launch launch_;
};

}  // namespace

absl::StatusOr<launch::Launch> MakeGemmLaunch(const Run& run, Arguments arguments, launch::Plan& plan) {
  return LaunchBuilder(run, std::move(arguments), plan).Build();
}

}  // namespace wavegate::tensile
