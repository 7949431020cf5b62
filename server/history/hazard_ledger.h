// Decides which of one kernel's hazards are open after a commit, from those before it and its runs there.
//
// A hazard is followed in each file and build that it was seen in. A sighting ends when a run of the same
// file and build would have found it again, by the rule of common/diff/recheck.h, or when a job of the whole
// tree no longer holds the kernel there. The hazard ends with its last sighting. A finding is the same
// hazard as an open one by the rule of common/diff/matching.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/diff/recheck.h"
#include "wavegate/v1/history_state.pb.h"

namespace wavegate::store {

// The fingerprint and the kind of an output that differs from its reference.
inline constexpr char kWrongOutput[] = "wrong-output";

struct JobRef {
  int64_t job = 0;
  int64_t commit = 0;
  // Origin::whole_tree.
  std::string tree;
};

struct KernelRun {
  JobRef source;
  std::string file;
  diff::Conditions conditions;
  // A finding that is no error needs only its kind and fingerprint.
  v1::KernelReport report;
};

// A job that would have had the kernel, if its tree still held it.
struct WholeTree {
  JobRef source;
  std::string build;
};

struct LedgerEvents {
  struct Opened {
    // OpenHazard.fingerprint.
    std::string fingerprint;
    JobRef by;
  };
  struct Ended {
    ledger::OpenHazard hazard;
    JobRef by;
    // Otherwise it was fixed.
    bool is_removed;
  };
  std::vector<Opened> opened;
  std::vector<Ended> ended;
};

// Takes `state` past one moment.
LedgerEvents Advance(ledger::State& state, const std::vector<KernelRun>& runs,
                     const std::vector<WholeTree>& trees);

}  // namespace wavegate::store
