// Follows one operation from its issue along every path, until it can do no more harm.
//
// A first search takes every edge. Only if it finds something, a second one carries Facts and leaves out
// the edges that they rule out. Paths are kept apart while the operation's own state differs, so the branch
// that decided whether it was waited for stays correlated with later ones. A finding is dropped only when
// the second search has covered every path; if that runs out of steps, the first one's findings stand.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analyzers/cfg/graph.h"
#include "analyzers/finding/finding.h"
#include "analyzers/paths/facts.h"

namespace wavegate::paths {

// An instruction about to execute.
struct Place {
  isa::InstructionIndex index;
  const isa::Instruction& instruction;
  cfg::Mode mode;
  // Null in the first search.
  const Facts* facts;
};

// The life of one kind of operation. Its state is packed into a word, which must take few values.
class Tracker {
 public:
  virtual ~Tracker() = default;
  // Whether the instruction starts an operation that is worth following.
  virtual bool Issues(const isa::Instruction& instruction, cfg::Mode mode) const = 0;
  virtual uint64_t Start(const Place& issue) const = 0;
  // Returns whether the operation is still of interest after `place`. The search fills in the producer,
  // the consumer and the path of whatever is added to `seen`.
  virtual bool Step(const isa::Instruction& producer, uint64_t& state, const Place& place,
                    finding::Findings& seen) const = 0;
};

class Search {
 public:
  explicit Search(const cfg::Graph& graph);

  // Follows every operation that `tracker` knows.
  void Run(const Tracker& tracker, finding::Findings& out);

 private:
  const FactFinder& fact_finder();

  const cfg::Graph& graph_;
  std::unique_ptr<FactFinder> fact_finder_;
  // Instructions that each kind of search may still visit. Both are in proportion to the kernel's length.
  int64_t plain_steps_;
  int64_t refined_steps_;
};

}  // namespace wavegate::paths
