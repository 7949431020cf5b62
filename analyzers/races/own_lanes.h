#pragma once

#include "analyzers/emulator/core/listener.h"
#include "analyzers/verify/finding/finding_log.h"

namespace wavegate::races {

// Warns if two lanes of one store write different values to one address. `buffer` is null for LDS.
void CheckOwnLanes(const emulator::Wave& wave, const emulator::Buffer* buffer, const emulator::Access& access,
                   finding::FindingLog& log);

}  // namespace wavegate::races
