#include "analyzers/verify/coverage.h"

namespace wavegate::verify {

Coverage::Coverage(const isa::Program& program) {
  for (isa::InstructionIndex index = 0; index < program.size(); ++index) {
    if (program[index].is_wait || program[index].family == isa::Family::kLds || program[index].AccessesLds())
      missed_.push_back(index);
  }
}

bool Coverage::Add(const ReplayRow& replay) {
  if (replay.row.outcome() == v1::Replay::SKIPPED) return false;
  const auto has_run = [&](isa::InstructionIndex index) {
    return !replay.executed.empty() && replay.executed[index];
  };
  bool is_new = std::erase_if(missed_, has_run) > 0;
  for (const finding::Finding& finding : replay.found.findings)
    is_new |= found_.insert(KeyOf(finding)).second;
  for (const finding::Gap& gap : replay.found.gaps) is_new |= gaps_.insert(gap.reason).second;
  return outcomes_.insert(replay.row.outcome()).second || is_new;
}

}  // namespace wavegate::verify
