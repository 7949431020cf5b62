// Proves that the lanes active now are not those that issued an operation, as in the two arms of a
// divergent if. For each of those two groups of lanes it records the masks that are all ones or all zeros
// on the group.
#pragma once

#include "analyzers/static/paths/scalar_facts.h"

namespace wavegate::paths {

class LaneFacts {
 public:
  // `exec` is one register in wave32 and two in wave64.
  void Execute(const ScalarEffect& effect, isa::RegisterRange exec);
  // The lanes active now become the issuing ones.
  void MarkIssue();
  bool ActiveLanesDidNotIssue() const { return issued_.zeros[isa::kExec]; }

  // Keeps what also holds in `other`, and returns whether anything changed.
  bool Join(const LaneFacts& other);

 private:
  // Sets of masks, each named by its first register.
  struct Group {
    cfg::ScalarSet ones;
    cfg::ScalarSet zeros;

    ValueSet Bit(const cfg::Source& mask, int dwords) const;
    void Set(isa::RegisterRange mask, const ValueSet& bit);
    void Execute(const ScalarEffect& effect, const cfg::ScalarOperation* operation, int dwords);
    bool operator==(const Group&) const = default;
  };

  void ChangeActiveLanes(const cfg::ScalarOperation& operation, const cfg::ScalarSet& written);

  Group active_;
  Group issued_;
};

}  // namespace wavegate::paths
