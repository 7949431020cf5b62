#include "analyzers/verify/executions.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace wavegate::verify {

void Executions::Add(std::vector<bool> executed) {
  by_any_row_.resize(std::max(by_any_row_.size(), executed.size()));
  for (size_t i = 0; i < executed.size(); ++i) {
    if (executed[i]) by_any_row_[i] = true;
  }
  rows_.push_back(std::move(executed));
}

v1::Coverage Executions::Coverage(const isa::Program& program) const {
  v1::Coverage coverage;
  for (isa::InstructionIndex i = 0; i < program.size(); ++i) {
    const uint32_t executed = by_any_row_[i] ? 1 : 0;
    if (program[i].is_wait) {
      coverage.set_waits(coverage.waits() + 1);
      coverage.set_waits_executed(coverage.waits_executed() + executed);
    } else if (program[i].memory != isa::MemoryAction::kNone) {
      coverage.set_memory_instructions(coverage.memory_instructions() + 1);
      coverage.set_memory_instructions_executed(coverage.memory_instructions_executed() + executed);
    }
  }
  return coverage;
}

std::vector<size_t> Executions::RowsAlong(const finding::Finding& finding) const {
  std::vector<size_t> rows;
  for (size_t row = 0; row < rows_.size(); ++row) {
    const std::vector<bool>& executed = rows_[row];
    if (executed.empty() || !executed[finding.consumer]) continue;
    const auto ran = [&](const finding::Finding::Run& run) {
      return std::all_of(executed.begin() + run.begin, executed.begin() + run.end, std::identity());
    };
    if (executed[finding.producer.value_or(finding.consumer)] && std::ranges::all_of(finding.path, ran)) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace wavegate::verify
