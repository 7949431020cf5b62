#include "analyzers/static/cfg/graph.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "analyzers/static/cfg/jumps.h"

namespace wavegate::cfg {
namespace {

using finding::Cause;
using isa::Family;
using isa::Flow;
using isa::InstructionIndex;

// Nested calls can multiply nodes without end. Shipped kernels need under one per instruction.
constexpr size_t kNodesPerInstruction = 4;
constexpr size_t kSpareNodes = 100'000;
constexpr size_t kMostGaps = 20;

bool IsModelled(const isa::Instruction& instruction) {
  return instruction.family != Family::kUnknown && instruction.family != Family::kUnsupported;
}

std::vector<NodeId> ReversePostOrder(const Graph& graph) {
  std::vector<NodeId> order;
  std::vector<bool> seen(graph.nodes.size());
  std::vector<std::pair<NodeId, uint32_t>> stack;
  const auto enter = [&](NodeId node) {
    if (!seen[node]) stack.emplace_back(node, 0);
    seen[node] = true;
  };
  for (const NodeId entry : graph.entries) {
    enter(entry);
    while (!stack.empty()) {
      const auto [node, next] = stack.back();
      if (next < graph.nodes[node].edge_count) {
        ++stack.back().second;
        enter(graph.EdgesOf(node)[next].to);
      } else {
        order.push_back(node);
        stack.pop_back();
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

void Renumber(Graph& graph) {
  std::vector<NodeId> renamed(graph.nodes.size());
  std::vector<Node> nodes;
  nodes.reserve(graph.nodes.size());
  for (const NodeId node : ReversePostOrder(graph)) {
    renamed[node] = static_cast<NodeId>(nodes.size());
    nodes.push_back(graph.nodes[node]);
  }
  graph.nodes = std::move(nodes);
  for (Edge& edge : graph.edges) edge.to = renamed[edge.to];
  for (NodeId& entry : graph.entries) entry = renamed[entry];
}

class Builder {
 public:
  Builder(const isa::Program& program, bool is_snippet)
      : program_(program), is_snippet_(is_snippet), jumps_(ResolveJumps(program, is_snippet)) {
    graph_.program = &program;
    MarkLeaders();
  }

  Graph Run() && {
    for (const InstructionIndex entry : program_.entries)
      graph_.entries.push_back(NodeAt(entry, {}, kKernel));
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      const size_t first_edge = graph_.edges.size();
      Expand(node);
      graph_.nodes[node].first_edge = static_cast<uint32_t>(first_edge);
      graph_.nodes[node].edge_count = static_cast<uint32_t>(graph_.edges.size() - first_edge);
    }
    Renumber(graph_);
    graph_.blocks = static_cast<uint32_t>(blocks_.size());
    for (auto& [index, gap] : gaps_) {
      if (graph_.gaps.size() < kMostGaps) graph_.gaps.push_back(std::move(gap));
    }
    return std::move(graph_);
  }

 private:
  using ContextId = uint32_t;
  static constexpr ContextId kKernel = 0;

  // One activation of a function.
  struct Context {
    ContextId caller;
    InstructionIndex call;
  };

  struct Block {
    uint32_t number;
    InstructionIndex end;
  };

  void AddGap(InstructionIndex at, Cause cause, std::string reason) {
    gaps_.try_emplace(at, finding::Gap{cause, std::move(reason), at});
  }

  void MarkLeaders() {
    leaders_.resize(program_.size() + 1);
    for (const InstructionIndex entry : program_.entries) leaders_[entry] = true;
    for (const auto& [index, jump] : jumps_) {
      for (const InstructionIndex target : jump.targets) leaders_[target] = true;
    }
    for (InstructionIndex index = 0; index < program_.size(); ++index) {
      const isa::Instruction& instruction = program_[index];
      if (instruction.flow != Flow::kNext || !IsModelled(instruction) || ChangesMode(instruction) ||
          !program_.FallsThrough(index)) {
        leaders_[index + 1] = true;
      }
      if (instruction.flow != Flow::kBranch && instruction.flow != Flow::kConditionalBranch) continue;
      if (const auto target = program_.BranchTarget(index)) leaders_[*target] = true;
    }
  }

  Block BlockAt(InstructionIndex begin, Mode mode) {
    const auto [found, is_new] = blocks_.try_emplace(std::pair(begin, mode.Key()));
    if (is_new) {
      InstructionIndex end = begin + 1;
      while (!leaders_[end]) ++end;
      found->second = {static_cast<uint32_t>(blocks_.size() - 1), end};
    }
    return found->second;
  }

  NodeId NodeAt(InstructionIndex begin, Mode mode, ContextId context) {
    const Block block = BlockAt(begin, mode);
    const auto [found, is_new] =
        nodes_.try_emplace(uint64_t{context} << 32 | block.number, static_cast<NodeId>(graph_.nodes.size()));
    if (is_new) {
      graph_.nodes.push_back({.begin = begin, .end = block.end, .block = block.number, .mode = mode});
      node_contexts_.push_back(context);
    }
    return found->second;
  }

  void Link(InstructionIndex begin, Mode mode, ContextId context, Edge::Kind kind) {
    graph_.edges.push_back({NodeAt(begin, mode, context), kind});
  }

  void LinkNext(InstructionIndex last, Mode mode, ContextId context, Edge::Kind kind) {
    if (program_.FallsThrough(last)) {
      Link(last + 1, mode, context, kind);
    } else if (!is_snippet_) {
      AddGap(last, Cause::kRunsPastEnd, "execution runs past the end of the code");
    }
  }

  void LinkTarget(InstructionIndex last, Mode mode, ContextId context, Edge::Kind kind) {
    const uint64_t address = program_.AddressAfter(last) + program_[last].branch_offset;
    if (const auto target = program_.IndexOf(address)) {
      Link(*target, mode, context, kind);
    } else if (!is_snippet_ || address != program_.AddressAfter(program_.size() - 1)) {
      AddGap(last, Cause::kStrayBranch, "the branch does not lead to an instruction of this kernel");
    }
  }

  void Expand(NodeId node) {
    const InstructionIndex last = graph_.nodes[node].end - 1;
    const Mode mode = graph_.nodes[node].mode;
    const ContextId context = node_contexts_[node];
    const isa::Instruction& instruction = program_[last];
    if (graph_.nodes.size() > kNodesPerInstruction * program_.size() + kSpareNodes) {
      if (!std::exchange(is_full_, true))
        AddGap(last, Cause::kTooManyPaths, "there are too many call paths to follow");
      return;
    }
    switch (instruction.flow) {
      case Flow::kNext:
        return ExpandStraight(last, mode, context);
      case Flow::kBranch:
        return LinkTarget(last, mode, context, Edge::kAlways);
      case Flow::kConditionalBranch:
        LinkTarget(last, mode, context, Edge::kIfTrue);
        return LinkNext(last, mode, context, Edge::kIfFalse);
      case Flow::kCall:
      case Flow::kIndirectCall:
      case Flow::kIndirectJump:
        return ExpandJump(last, mode, context);
      case Flow::kEnd:
        return;
    }
  }

  void ExpandStraight(InstructionIndex last, Mode mode, ContextId context) {
    const isa::Instruction& instruction = program_[last];
    if (!IsModelled(instruction)) {
      const bool is_unknown = instruction.family == Family::kUnknown;
      AddGap(last, is_unknown ? Cause::kUnknownInstruction : Cause::kUnsupportedInstruction,
             (is_unknown ? "unknown instruction: " : "unsupported instruction: ") + instruction.text);
      return LinkNext(last, mode, context, Edge::kOpaque);
    }
    if (instruction.opcode() != isa::Opcode::kSetVectorSkip)
      return LinkNext(last, mode.After(instruction), context, Edge::kAlways);
    const std::optional<bool> skips = ConstantVectorSkip(instruction);
    for (const bool skip : {true, false}) {
      mode.skips_vector = skip;
      if (skips != !skip) LinkNext(last, mode, context, skip ? Edge::kIfTrue : Edge::kIfFalse);
    }
  }

  void ExpandJump(InstructionIndex last, Mode mode, ContextId context) {
    const auto found = jumps_.find(last);
    // Only a branch that never goes this way leads here.
    if (found == jumps_.end()) return;
    const Jump& jump = found->second;
    const bool is_call = program_[last].flow != Flow::kIndirectJump;
    if (jump.unresolved || (jump.returns && context == kKernel && !is_snippet_)) {
      AddGap(last, Cause::kUnresolvedJump,
             is_call ? "the target of the call is unresolved" : "the target of the jump is unresolved");
      if (is_call) LinkNext(last, mode, context, Edge::kOpaque);
    }
    if (is_call) return ExpandCall(last, jump, mode, context);
    for (const InstructionIndex target : jump.targets) Link(target, mode, context, Edge::kAlways);
    if (jump.returns && context != kKernel) {
      LinkNext(contexts_[context].call, mode, contexts_[context].caller, Edge::kAlways);
    }
  }

  void ExpandCall(InstructionIndex call, const Jump& jump, Mode mode, ContextId context) {
    if (!IsActive(call, context)) {
      const auto [found, is_new] =
          context_ids_.try_emplace(uint64_t{context} << 32 | call, static_cast<ContextId>(contexts_.size()));
      if (is_new) contexts_.push_back({context, call});
      for (const InstructionIndex target : jump.targets) Link(target, mode, found->second, Edge::kAlways);
      return;
    }
    // One level of a recursion stands for all, provided that each level starts with nothing in flight.
    const auto is_compiled = [&](InstructionIndex target) { return FollowsCompilerAbi(program_, target); };
    if (!std::ranges::all_of(jump.targets, is_compiled)) {
      AddGap(call, Cause::kRecursion,
             "the call is recursive, and its function does not start with a full wait");
    }
    LinkNext(call, mode, context, Edge::kOpaque);
  }

  bool IsActive(InstructionIndex call, ContextId context) const {
    while (context != kKernel && contexts_[context].call != call) context = contexts_[context].caller;
    return context != kKernel;
  }

  const isa::Program& program_;
  const bool is_snippet_;
  const std::map<InstructionIndex, Jump> jumps_;
  Graph graph_;
  bool is_full_ = false;
  std::vector<bool> leaders_;
  std::vector<Context> contexts_{Context{}};
  std::vector<ContextId> node_contexts_;
  absl::flat_hash_map<std::pair<InstructionIndex, uint32_t>, Block> blocks_;
  absl::flat_hash_map<uint64_t, NodeId> nodes_;           // By context and block.
  absl::flat_hash_map<uint64_t, ContextId> context_ids_;  // By caller and call.
  std::map<InstructionIndex, finding::Gap> gaps_;
};

}  // namespace

Graph BuildGraph(const isa::Program& program, bool is_snippet) { return Builder(program, is_snippet).Run(); }

}  // namespace wavegate::cfg
