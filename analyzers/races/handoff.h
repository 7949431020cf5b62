// Decides whether one access to global memory is ordered before another and visible to it, and if not, names
// the step that is missing. Between workgroups, order comes from flags and atomics.
#pragma once

#include <optional>
#include <string>

#include "analyzers/races/history.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::races {

struct Fault {
  // From the worst evidence of order to the best.
  enum Step : uint8_t {
    kUnordered,
    kBarrierAfterPoll,
    kBarrierBeforeFlag,
    kWaitForPoll,
    kWait,
    kWriteBack,
    kInvalidate,
    kFlagScope,
    kPollScope,
    kScalarFlag
  };

  Step step;
  OperationId flag = 0;  // The flag's store, if one was found. For kWaitForPoll, its read.
  uint8_t caches = 0;
};

class Handoffs {
 public:
  // `units_differ`: a workgroup's waves may be on compute units that share no cache.
  Handoffs(const History& history, bool units_differ) : history_(history), units_differ_(units_differ) {}

  // `earlier` and `later` touch the same bytes, and one of them writes.
  std::optional<Fault> Check(OperationId earlier, OperationId later) const;
  // `read` has seen `store`, by another workgroup, in a flag.
  std::optional<Fault> CheckFlag(OperationId store, OperationId read) const;

  // Fills in the kind, the severity, the two instructions and the remedy.
  finding::Finding Describe(const Fault& fault, OperationId earlier, OperationId later) const;
  std::string Explain(const Fault& fault, OperationId earlier, OperationId later) const;

 private:
  std::optional<Fault> CheckWithinGroup(OperationId earlier, OperationId later) const;
  std::optional<Fault> CheckBetweenCaches(OperationId store, OperationId read) const;
  std::optional<Fault> CheckRelease(OperationId data, OperationId flag) const;
  std::optional<Fault> CheckRoutes(OperationId earlier, const Acquisition& last) const;
  // Those of `caches` that no invalidate between the two operations clears.
  uint8_t LeftStale(uint8_t caches, OperationId after, OperationId before) const;

  // Whether one is scalar and the other is not.
  bool UseTwoCaches(OperationId a, OperationId b) const;

  const History& history_;
  bool units_differ_;
};

}  // namespace wavegate::races
