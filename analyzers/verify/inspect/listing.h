#pragma once

#include "analyzers/verify/inspect/subject.h"
#include "analyzers/verify/inspect/wait_reach.h"
#include "wavegate/v1/code.pb.h"

namespace wavegate::inspect {

// The kernel's disassembly, in a form that does not change when code moves.
v1::Listing MakeListing(const Subject& subject);

v1::Cover ToProto(const Cover& cover, const Subject& subject);

}  // namespace wavegate::inspect
