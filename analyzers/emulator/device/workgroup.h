// Sets a workgroup up as the hardware does at launch.
#pragma once

#include <cstdint>
#include <memory>

#include "analyzers/emulator/core/machine.h"

namespace wavegate::emulator {

uint32_t WavesPerWorkgroup(const Dispatch& dispatch);
uint32_t LdsBytes(const Dispatch& dispatch);
// Of the host's memory, for one workgroup.
uint64_t WorkgroupBytes(const Machine& machine);

std::unique_ptr<Workgroup> AllocateWorkgroup(Machine& machine, uint32_t slot);
// Makes `group`, new or finished, the dispatch's workgroup of that number.
void StartWorkgroup(Workgroup& group, uint64_t number);

}  // namespace wavegate::emulator
