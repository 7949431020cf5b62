// Runs seeded scalar programs on concrete values, and holds the scalar, residue and lane facts, and their
// joins, to what really happens.
#include "analyzers/static/paths/facts.h"

#include <gtest/gtest.h>

#include <deque>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analyzers/isa/parse.h"

namespace wavegate::paths {
namespace {

using absl::StrCat;
using Scalars = std::array<uint32_t, isa::kScalarRegisters>;

constexpr isa::RegisterRange kExec{isa::kExec, 2};

uint64_t Read(const Scalars& scalars, isa::RegisterRange range) {
  return scalars[range.first] | (range.count == 2 ? uint64_t{scalars[range.first + 1]} << 32 : 0);
}

void Write(Scalars& scalars, isa::RegisterRange range, uint64_t value) {
  for (int i = 0; i < range.count; ++i) scalars[range.first + i] = value >> 32 * i;
}

void Execute(const isa::Instruction& instruction, Scalars& scalars) {
  const std::optional<isa::IntegerInstruction> integer = DescribeInteger(instruction);
  if (!integer) return;
  std::vector<uint64_t> arguments;
  arguments.reserve(integer->sources.size());
  for (const isa::Source& source : integer->sources) {
    arguments.push_back(source.IsRegister() ? Read(scalars, source.reg) : source.constant);
  }
  const auto [result, scc] = integer->formula->Run(arguments);
  const bool saves_exec = instruction.operation->alu.exec_use == isa::AluForm::kSavesExec;
  Write(scalars, integer->result, saves_exec ? Read(scalars, kExec) : result);
  if (saves_exec) Write(scalars, kExec, result);
  Write(scalars, integer->flag, scc ? 1 : 0);
}

class RandomPrograms : public testing::Test {
 protected:
  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string Register() { return Pick({"s0", "s1", "s2", "s3"}); }
  std::string Constant() { return Pick({"0", "1", "1", "2", "3", "4", "7", "8", "-1", "-2", "0x7fffffff"}); }
  std::string Source() { return random_() % 3 == 0 ? Register() : Constant(); }
  std::string Mask() { return Pick({"s[2:3]", "s[4:5]", "s[6:7]", "vcc", "exec"}); }
  std::string Relation() {
    return Pick({"eq_u32", "lg_u32", "lt_u32", "ge_u32", "gt_i32", "le_i32", "lt_i32"});
  }

  void AddStatement(std::vector<std::string>& lines) {
    const std::string reg = Register();
    const std::string branch = StrCat(" ", static_cast<uint16_t>(random_() % 12 - 5));
    switch (random_() % 12) {
      case 0:
        return lines.push_back(StrCat("s_mov_b32 ", reg, ", ", Source()));
      case 1:
        return lines.push_back(
            StrCat(Pick({"s_add_u32 ", "s_sub_u32 ", "s_add_i32 "}), reg, ", ", reg, ", ", Constant()));
      case 2:
      case 3:
        return lines.push_back(
            StrCat(Pick({"s_and_b32 ", "s_and_b32 ", "s_lshr_b32 ", "s_lshr_b32 ", "s_ashr_i32 ",
                         "s_lshl_b32 ", "s_or_b32 ", "s_xor_b32 ", "s_andn2_b32 ", "s_add_u32 ", "s_sub_u32 ",
                         "s_sub_i32 ", "s_addc_u32 ", "s_mul_i32 ", "s_min_u32 ", "s_max_i32 "}),
                   reg, ", ", Register(), ", ", Source()));
      case 4:
        return lines.push_back(StrCat(Pick({"s_abs_i32 ", "s_not_b32 ", "s_cmov_b32 ", "s_sext_i32_i16 "}),
                                      reg, ", ", Source()));
      case 5:
        return lines.push_back(random_() % 2 == 0
                                   ? StrCat("s_cselect_b32 ", reg, ", ", Source(), ", ", Source())
                                   : StrCat("s_cselect_b64 ", Mask(), ", -1, 0"));
      case 6:
        return lines.push_back(StrCat(Pick({"s_and_b64 ", "s_or_b64 ", "s_xor_b64 ", "s_andn2_b64 "}), Mask(),
                                      ", ", Mask(), ", ", Mask()));
      case 7:
        return lines.push_back(StrCat(Pick({"s_and", "s_or", "s_andn2"}), "_saveexec_b64 ",
                                      Pick({"s[4:5], ", "s[6:7], "}), Mask()));
      case 8:  // A counted loop.
        lines.push_back(StrCat("s_mov_b32 s1, ", Pick({"0", "1"})));
        lines.push_back(StrCat("s_add_u32 s1, s1, ", Pick({"1", "2", "4"})));
        lines.push_back(StrCat("s_cmp_lt_", Pick({"u32", "i32"}), " s1, ", reg));
        lines.emplace_back("s_cbranch_scc1 65533");
        return;
      case 9:
        return lines.push_back(
            StrCat("s_cbranch_", Pick({"scc0", "scc1", "vccz", "vccnz", "execz", "execnz"}), branch));
      default:
        lines.push_back(
            StrCat(random_() % 4 == 0 ? "s_bitcmp1_b32" : "s_cmp_" + Relation(), " ", reg, ", ", Source()));
        return lines.push_back(StrCat("s_cbranch_scc", random_() % 2, branch));
    }
  }

  std::string NewProgram() {
    std::vector<std::string> lines;
    while (lines.size() < 20) AddStatement(lines);
    lines.insert(lines.end(), 8, "s_endpgm");
    program_ = {.target = *isa::ParseTarget("gfx942"), .entries = {0}};
    instructions_.clear();
    for (const std::string& line : lines) {
      program_.addresses.push_back(4 * program_.size());
      program_.instructions.push_back(
          &instructions_.emplace_back(isa::ParseInstruction(line, 4, program_.target, 64)));
    }
    return absl::StrJoin(lines, "\n");
  }

  Scalars NewInput() {
    Scalars scalars{};
    for (uint32_t& value : scalars) value = random_() % 4 == 0 ? random_() : random_() % 12 - 2;
    scalars[isa::kScc] &= 1;
    return scalars;
  }

  static bool Admits(const Facts& facts, const Scalars& scalars) {
    constexpr auto kRanges = std::to_array<isa::RegisterRange>(
        {{0, 1}, {1, 1}, {2, 1}, {3, 1}, {2, 2}, {4, 2}, {6, 2}, {isa::kVcc, 2}, kExec, {isa::kScc, 1}});
    return std::ranges::all_of(kRanges, [&](isa::RegisterRange range) {
      return !(facts.scalars.ValuesOf(range) & ValueSet::Of(Read(scalars, range))).empty();
    });
  }

  // Follows one execution with the facts of its own path, which meet those of earlier executions at each
  // node.
  void Walk(const cfg::Graph& graph, const FactFinder& finder, std::vector<std::optional<Facts>>& earlier) {
    Scalars scalars = NewInput();
    Facts facts = finder.Start();
    facts.MarkIssue();
    const uint64_t issuing_lanes = Read(scalars, kExec);
    cfg::NodeId node = graph.entries[0];
    for (int step = 0; step < 30; ++step) {
      ASSERT_NE(finder.AtStart(node), nullptr) << "at " << graph.nodes[node].begin;
      ASSERT_TRUE(Admits(*finder.AtStart(node), scalars)) << "at " << graph.nodes[node].begin;
      if (earlier[node] && random_() % 3 == 0) {
        const bool covered = facts.Covers(*earlier[node]);
        ASSERT_EQ(facts.Join(*earlier[node], random_() % 2 == 0), !covered);
        ASSERT_FALSE(Facts(facts).Join(facts, false));
      }
      earlier[node] = facts;
      for (isa::InstructionIndex index = graph.nodes[node].begin; index < graph.nodes[node].end; ++index) {
        Execute(program_[index], scalars);
        finder.Execute(index, facts);
        ASSERT_TRUE(Admits(facts, scalars)) << "after " << index;
        if (facts.ActiveLanesDidNotIssue())
          ASSERT_EQ(Read(scalars, kExec) & issuing_lanes, 0) << "after " << index;
      }
      const isa::Instruction& last = program_[graph.nodes[node].end - 1];
      cfg::Edge::Kind kind = cfg::Edge::kAlways;
      if (last.flow == isa::Flow::kConditionalBranch) {
        const isa::BranchCondition condition = last.operation->condition;
        kind = (Read(scalars, condition.Registers(64)) != 0) == condition.if_nonzero ? cfg::Edge::kIfTrue
                                                                                     : cfg::Edge::kIfFalse;
      }
      const auto edges = graph.EdgesOf(node);
      const auto edge = std::ranges::find(edges, kind, &cfg::Edge::kind);
      if (edge == edges.end()) return;
      for (const cfg::Edge other : edges) {
        Facts copy = facts;
        const bool is_possible = finder.Follow(node, other, copy);
        ASSERT_TRUE(is_possible || other.kind != kind) << "leaving " << graph.nodes[node].end - 1;
        ruled_out_ += is_possible ? 0 : 1;
      }
      finder.Follow(node, *edge, facts);
      node = edge->to;
    }
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
  std::deque<isa::Instruction> instructions_;
  isa::Program program_;
  int ruled_out_ = 0;
};

TEST_F(RandomPrograms, FactsHoldInEveryExecution) {
  for (int trial = 0; trial < 1500 && !HasFailure(); ++trial) {
    SCOPED_TRACE(NewProgram());
    const cfg::Graph graph = cfg::BuildGraph(program_, /*is_snippet=*/true);
    FactFinder finder(graph, {});
    std::vector<cfg::NodeId> nodes(graph.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    finder.Cover(nodes);
    std::vector<std::optional<Facts>> earlier(graph.nodes.size());
    for (int input = 0; input < 8 && !HasFailure(); ++input) Walk(graph, finder, earlier);
  }
  // Facts that knew nothing would pass too.
  EXPECT_GT(ruled_out_, 10000);
}

}  // namespace
}  // namespace wavegate::paths
