// The life of one kind of operation, as a state machine that is run along paths.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzers/static/cfg/mode.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::paths {

struct Facts;

// An instruction about to execute.
struct Place {
  isa::InstructionIndex index;
  const isa::Instruction& instruction;
  cfg::Mode mode;
  // Null unless the search carries facts.
  const Facts* facts = nullptr;
};

// What a tracker saw at one place. The search fills in each finding's producer, consumer and path.
struct Seen : finding::Findings {
  // How much `required_instruction` has to supply. Of several paths, the neediest is reported.
  int shortfall = 0;

  bool empty() const { return findings.empty() && gaps.empty(); }
};

// Sorted, with none twice.
using Producers = std::vector<isa::InstructionIndex>;

class Tracker {
 public:
  virtual ~Tracker() = default;
  // Whether the instruction starts an operation that is worth following.
  virtual bool Issues(const Place& place) const = 0;
  // The operation's state, packed into a word, which must take few values.
  virtual uint64_t Start(const Place& issue) const = 0;
  // Returns whether the operation is still of interest after `place`.
  virtual bool Step(const isa::Instruction& producer, uint64_t& state, const Place& place,
                    Seen& seen) const = 0;
};

}  // namespace wavegate::paths
