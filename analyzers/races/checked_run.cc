#include "analyzers/races/checked_run.h"

namespace wavegate::races {

RunResult RunChecked(const emulator::Dispatch& dispatch, emulator::Memory& /*memory*/,
                     const RunOptions& /*options*/) {
  return {.found = {.gaps = {{"replay does not cover this target"}}},
          .executed = std::vector<bool>(dispatch.program->size())};
}

}  // namespace wavegate::races
