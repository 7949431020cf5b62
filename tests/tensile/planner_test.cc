// The forms of TensileLite's arguments that Debian does not ship. tests/end_to_end replays the rest.
#include "analyzers/launch/tensile/planner.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/recognize.h"
#include "analyzers/launch/tensile/trials.h"

namespace wavegate::tensile {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using Words = std::map<std::string, uint32_t>;

uint32_t Word(const launch::Field& field) {
  uint32_t word = 0;
  std::memcpy(&word, field.bytes.data(), sizeof word);
  return word;
}

class PlannerTest : public ::testing::Test {
 protected:
  void Declare(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const uint32_t size = name.starts_with("Address") ? 8 : 4;
      kernel_.arguments.push_back({.name = name, .offset = kernel_.kernarg_bytes, .size = size});
      kernel_.kernarg_bytes += size;
    }
  }

  absl::StatusOr<launch::Plan> Plan(const Trial& trial) {
    return MakePlan(Recognize(kernel_).value(), {&code_object_, &kernel_}, trial,
                    [](const std::string&) { return std::nullopt; });
  }

  Words WordsOf(const Trial& trial) {
    const launch::Plan plan = Plan(trial).value();
    Words words;
    for (const launch::Field& field : plan.launches[0].arguments) words[field.name] = Word(field);
    return words;
  }

  // 12 tiles of 10 iterations, on 5 workgroups.
  const Trial stream_k_{.shape = {128, 192, 300, 2}, .settings = {.stream_k_grid = 5}};
  object::CodeObject code_object_{.target = isa::ParseTarget("gfx942").value()};
  object::Kernel kernel_{.name = "Cijk_Ailk_Bljk_HHS_BH_MT64x64x32_MI16x16x1", .max_workgroup_size = 256};
};

TEST_F(PlannerTest, StreamKWithMagicNumbers) {
  Declare({"beta", "AddressWS", "AddressFlags", "ItersPerTile", "MagicNumberItersPerTile",
           "MagicShiftItersPerTile", "TotalIters", "SKItersPerWG", "skGrid", "skTiles"});
  EXPECT_THAT(WordsOf(stream_k_), IsSupersetOf(Words{{"ItersPerTile", 10},
                                                     {"MagicNumberItersPerTile", 0xcccccccd},
                                                     {"MagicShiftItersPerTile", 3},
                                                     {"TotalIters", 120},
                                                     {"SKItersPerWG", 14},
                                                     {"skGrid", 5},
                                                     {"skTiles", 7}}));
  EXPECT_THAT(Plan(stream_k_)->launches[0].grid, ElementsAre(5, 1, 1));
}

TEST_F(PlannerTest, AnEmptyBatchIsSkipped) {
  Declare({"beta"});
  EXPECT_TRUE(launch::IsSkipped(Plan({.shape = {128, 192, 300, 0}}).status()));
}

TEST_F(PlannerTest, StreamKWithGridAndTilesInOneWord) {
  Declare({"beta", "AddressFlags", "ItersPerTile", "SKItersPerWG", "skGridAndTiles", "skExtraIters"});
  EXPECT_THAT(WordsOf(stream_k_),
              IsSupersetOf(Words{{"SKItersPerWG", 14}, {"skGridAndTiles", 0x50007}, {"skExtraIters", 0}}));
}

TEST_F(PlannerTest, BasicStreamKSharesEveryIterationAndSurvivesAnEmptySum) {
  Declare({"alpha", "beta", "AddressFlags", "ItersPerTile", "SKItersPerWG"});
  EXPECT_EQ(WordsOf(stream_k_)["SKItersPerWG"], 24);
  EXPECT_THAT(WordsOf({.shape = {64, 64, 0}}), IsSupersetOf(Words{{"ItersPerTile", 1}, {"alpha", 0}}));
}

TEST_F(PlannerTest, DerivesStreamKGridsThatDoAndDoNotDivideTheTiles) {
  Declare({"AddressFlags", "ItersPerTile"});
  std::vector<bool> divides;
  for (const Trial& trial : DeriveTrials(Recognize(kernel_).value(), {&code_object_, &kernel_}, {})) {
    const uint64_t tiles = CeilDiv(trial.shape.m, 64) * CeilDiv(trial.shape.n, 64) * trial.shape.batch;
    divides.push_back(tiles % trial.settings.stream_k_grid.value() == 0);
  }
  EXPECT_THAT(divides, IsSupersetOf({true, false}));
}

TEST_F(PlannerTest, VersionZeroPacksTheMappingBesideTheSplitAndHasAGridOfTiles) {
  kernel_.custom_config = {{"InternalSupportParams.KernArgsVersion", "0"}, {"WorkGroupMapping", "8"}};
  Declare({"beta", "Gemm info", "kernel info"});
  EXPECT_EQ(WordsOf({.shape = {128, 192, 64, 2}})["kernel info"] & 0xffff, 0x0801);
  EXPECT_THAT(Plan({.shape = {128, 192, 64, 2}})->launches[0].grid, ElementsAre(2, 3, 2));
}

TEST_F(PlannerTest, VersionThreeHasBatchOffsetsANarrowerSplitAndAFlatGridOnGfx12) {
  code_object_.target = isa::ParseTarget("gfx1201").value();
  kernel_.custom_config = {{"InternalSupportParams.KernArgsVersion", "3"}, {"WorkGroupMapping", "8"}};
  Declare({"Gemm info", "kernel info0", "kernel info1", "numWG", "beta", "batchOffsetA"});
  EXPECT_THAT(WordsOf({.shape = {128, 192, 64, 2}}),
              IsSupersetOf(Words{{"kernel info1", 0x10008}, {"numWG", 12}, {"batchOffsetA", 0}}));
  EXPECT_THAT(Plan({.shape = {128, 192, 64, 2}})->launches[0].grid, ElementsAre(12, 1, 1));
  EXPECT_THAT(Plan({.shape = {64, 64, 64}, .settings = {.split_k = 4096}}).status().ToString(),
              HasSubstr("at most 4095"));
}

TEST_F(PlannerTest, PutsTheHeaderFirstWhereverTheMetadataListsIt) {
  Declare({"SizesFree0", "SizesFree1", "Gemm info", "kernel info", "beta"});
  const launch::Plan plan = Plan({.shape = {64, 64, 64}}).value();
  Words offsets;
  for (const launch::Field& field : plan.launches[0].arguments) offsets[field.name] = field.offset;
  EXPECT_EQ(
      offsets,
      (Words{{"Gemm info", 0}, {"kernel info", 4}, {"SizesFree0", 8}, {"SizesFree1", 12}, {"beta", 16}}));
}

TEST_F(PlannerTest, RefusesWhatItCannotLaunch) {
  Declare({"ItersPerTile"});
  EXPECT_THAT(std::string(Plan(stream_k_).status().message()), HasSubstr("atomic Stream-K"));
  Declare({"AddressFlags", "novelty"});
  EXPECT_THAT(std::string(Plan(stream_k_).status().message()), HasSubstr("\"novelty\""));
}

TEST_F(PlannerTest, TakesAHandWrittenKernelsTileAndTypesFromItsConfig) {
  kernel_.name = "my_gemm";
  EXPECT_FALSE(Recognize(kernel_));
  kernel_.custom_config = {{"ProblemType.DataType", "b"},
                           {"ProblemType.ComputeDataType", "s"},
                           {"ProblemType.TransposeA", "True"},
                           {"DepthU", "64"}};
  int index = 0;
  for (const int value : {16, 16, 16, 1, 1, 4, 2, 2, 1}) {
    kernel_.custom_config["MatrixInstruction." + std::to_string(index++)] = std::to_string(value);
  }
  const Solution solution = Recognize(kernel_).value();
  EXPECT_THAT((std::array{solution.tile_m, solution.tile_n, solution.depth}), ElementsAre(128, 32, 64));
  EXPECT_EQ(solution.problem.d, Type::kBf16);
  EXPECT_EQ(solution.problem.compute, Type::kF32);
  EXPECT_TRUE(solution.problem.transpose_a);
}

TEST_F(PlannerTest, TakesACompiledKernelsBlockFromItsName) {
  kernel_.name = "Cijk_Alik_Bjlk_BSS_BH_MT16x16x16_SE_KLS_WG8_8_1_WGM8";
  EXPECT_EQ(Recognize(kernel_).value().block, 64);
}

TEST_F(PlannerTest, TakesAnOutputTypeThatTheNameLeavesOutFromTheMetadata) {
  kernel_.name = "Cijk_Alik_Bljk_B8F8_BH_MT64x64x32";
  EXPECT_THAT(Recognize(kernel_).value().unsupported, HasSubstr("element types"));
  kernel_.arguments = {{.name = "D", .value_type = "bf16"}};
  const ProblemType problem = Recognize(kernel_).value().problem;
  EXPECT_THAT((std::array{problem.a, problem.b, problem.d, problem.compute}),
              ElementsAre(Type::kBf8, Type::kFp8, Type::kBf16, Type::kF32));
}

TEST(Arguments, MagicNumbersDivide) {
  for (uint32_t divisor = 1; divisor < 2000; ++divisor) {
    Arguments arguments;
    arguments.SetMagic("magic", "shift", divisor);
    const std::vector<launch::Field> fields = arguments.Pack({"magic", "shift"});
    const uint64_t magic = Word(fields[0]);
    const uint32_t shift = Word(fields[1]);
    for (const uint64_t n : {0U, divisor - 1, divisor, 1'000'003U, 0x7fffffffU}) {
      ASSERT_EQ(((n * magic >> 32) + ((shift >> 31) * n)) >> (shift & 63), n / divisor) << divisor;
    }
  }
}

}  // namespace
}  // namespace wavegate::tensile
