// What is known of the scalar registers along one path, or along every one of several.
//
// A constraint bounds a register or an expression over registers: "s4 is not 0", "s4 & 0x3fff is 1". A
// definition says that a register still holds an expression's value, so that a branch on the register
// bounds the expression and its operands too. It outlasts adding a constant to the register, even on one side
// of a branch. Any other write drops whatever mentions the register, which is all that loops need.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzers/static/cfg/known_values.h"
#include "analyzers/static/cfg/scalar_operation.h"
#include "analyzers/static/paths/value_set.h"

namespace wavegate::paths {

// What one instruction does to the scalar registers.
struct ScalarEffect {
  cfg::ScalarSet written;
  // Empty if the values written are unknown.
  std::optional<cfg::ScalarOperation> operation;
  // Where there is no operation: a register whose new value is at most `most`, if there is one.
  isa::RegisterRange bounded;
  uint32_t most = 0;
};

cfg::ScalarSet SetOf(isa::RegisterRange range);

class ScalarFacts {
 public:
  void Execute(const ScalarEffect& effect);
  // Narrows the facts to those where `expression` has a value in `values`. False if it cannot.
  bool Assume(const cfg::Expression& expression, const ValueSet& values) {
    return Assume(expression, values, kDepth);
  }
  ValueSet ValuesOf(isa::RegisterRange range) const { return ValuesOf(cfg::Source{.reg = range}, kDepth); }
  ValueSet ValuesOf(const cfg::Expression& expression) const { return ValuesOf(expression, kDepth); }
  // The comparisons "counter < some other register" that are known to hold.
  std::vector<cfg::Expression> UpperBoundsOf(isa::RegisterRange counter) const;

  // Keeps what also holds in `other`, and returns whether anything changed. With `widen`, repeated joins
  // soon stop changing anything.
  bool Join(const ScalarFacts& other, bool widen);
  void Forget(const cfg::ScalarSet& registers);

 private:
  // How many definitions in a row are followed.
  static constexpr int kDepth = 4;

  struct Constraint {
    cfg::Expression term;
    ValueSet values;
  };

  struct Definition {
    isa::RegisterRange reg;
    cfg::Expression term;
    // What the register holds, if `term` is a comparison.
    uint64_t if_true = 1;
    uint64_t if_false = 0;
    // The register is the term plus a number in this range.
    int64_t least_added = 0;
    int64_t most_added = 0;
    bool operator==(const Definition&) const = default;
  };

  const Definition* DefinitionOf(isa::RegisterRange range) const;
  ValueSet Constrained(const cfg::Expression& term, ValueSet values) const;
  ValueSet ValuesOf(const cfg::Source& source, int depth) const;
  ValueSet ValuesOf(const cfg::Expression& term, int depth) const;
  ValueSet ValuesOf(const Definition& definition, int depth) const;

  void Constrain(const cfg::Expression& term, const ValueSet& values);
  void Constrain(isa::RegisterRange range, const ValueSet& values);
  bool Assume(isa::RegisterRange range, const ValueSet& values, int depth);
  bool Assume(const cfg::Expression& term, const ValueSet& values, int depth);

  std::optional<Definition> DefineStep(const cfg::ScalarOperation& operation) const;
  Definition Define(const cfg::ScalarOperation& operation) const;
  void DefineScc(const cfg::ScalarOperation& operation);
  bool JoinDefinitions(const ScalarFacts& other, bool widen);

  std::vector<Constraint> constraints_;
  std::vector<Definition> definitions_;
};

}  // namespace wavegate::paths
