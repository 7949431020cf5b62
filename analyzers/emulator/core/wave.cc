#include "analyzers/emulator/core/wave.h"

namespace wavegate::emulator {

std::vector<finding::Finding::Run> JumpLog::Path(isa::InstructionIndex first, uint32_t since,
                                                 isa::InstructionIndex last) const {
  std::vector<finding::Finding::Run> path;
  if (count_ - since > jumps_.size()) {
    path.push_back({first, first + 1});
    since = count_ - jumps_.size();
    first = jumps_[since++ % jumps_.size()].to;
  }
  for (; since != count_; ++since) {
    const Jump& jump = jumps_[since % jumps_.size()];
    path.push_back({first, jump.from + 1});
    first = jump.to;
  }
  path.push_back({first, last + 1});
  return path;
}

}  // namespace wavegate::emulator
