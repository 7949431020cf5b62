#include "analyzers/verify/finding/finding.h"

namespace wavegate::finding {

std::string_view KindName(Kind kind) {
  switch (kind) {
    case Kind::kReadBeforeWait:
      return "read-before-wait";
    case Kind::kWriteBeforeWait:
      return "write-before-wait";
    case Kind::kPartialRegister:
      return "partial-register";
    case Kind::kBackPressure:
      return "back-pressure";
    case Kind::kSourceOverwritten:
      return "source-overwritten";
    case Kind::kWaitStates:
      return "wait-states";
    case Kind::kBarrierNotAwaited:
      return "barrier-not-awaited";
    case Kind::kPendingAtEnd:
      return "pending-at-end";
    case Kind::kLdsRace:
      return "lds-race";
    case Kind::kLdsUninitialized:
      return "lds-uninitialized";
    case Kind::kOutOfBounds:
      return "out-of-bounds";
    case Kind::kGlobalRace:
      return "global-race";
    case Kind::kStaleHandoff:
      return "stale-handoff";
    case Kind::kDeadlock:
      return "deadlock";
    case Kind::kOutputUnwritten:
      return "output-unwritten";
  }
  return "unknown";
}

}  // namespace wavegate::finding
