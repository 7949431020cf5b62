// The device of one process of a program that `wavegate run` has started.
#pragma once

#include "wavegate/v1/run.pb.h"
#include "workers/device/links.h"

namespace wavegate::engine {

// Answers the program's requests until it has gone, and tells `wavegate run` what they show.
void ServeProgram(ProgramLink& program, const v1::StartDevice& start);

}  // namespace wavegate::engine
