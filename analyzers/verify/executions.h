// Which instructions each replay of a kernel executed.
#pragma once

#include <cstddef>
#include <vector>

#include "analyzers/isa/program.h"
#include "analyzers/verify/finding/finding.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

class Executions {
 public:
  // One call for each row, in order. `executed` goes by instruction index, and is empty if the row did not
  // run.
  void Add(std::vector<bool> executed);

  bool AnyRan() const { return !by_any_row_.empty(); }
  bool Executed(isa::InstructionIndex index) const { return AnyRan() && by_any_row_[index]; }
  v1::Coverage Coverage(const isa::Program& program) const;
  // The rows that executed the finding's producer, its consumer and every instruction of its path.
  std::vector<size_t> RowsAlong(const finding::Finding& finding) const;

 private:
  std::vector<std::vector<bool>> rows_;
  std::vector<bool> by_any_row_;
};

}  // namespace wavegate::verify
