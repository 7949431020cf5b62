// Decides when one kernel's hazards come and go, from its runs at one commit after another.
//
// A hazard is there at a commit if any run has it. It is fixed only by a run that would have found it: one
// with no gap that had the static pass if that found it, or else ran a replay that hit it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::store {

// The fingerprint and the kind of an output that differs from its reference.
inline constexpr char kWrongOutput[] = "wrong-output";

struct KernelRun {
  int64_t job;
  std::string file;
  // A finding that is no error needs only its fingerprint.
  v1::KernelReport report;
};

struct HazardRecord {
  std::string fingerprint, kind, message;
  int64_t first_commit = 0, first_job = 0, last_job = 0;
  // 0 while it is open.
  int64_t fixed_commit = 0, fixed_job = 0;
  bool suppressed = false;
  bool by_static = false;
  // The names of the replays that hit it.
  std::set<std::string> replays;
  // Files with another kernel of the same name and target, whose runs say nothing of this one.
  std::set<std::string> other_files;
};

class HazardLedger {
 public:
  // Starts from a hazard that was open before the first commit to be added.
  void Carry(HazardRecord hazard);
  void AddCommit(int64_t commit, const std::vector<KernelRun>& runs);

  std::vector<HazardRecord> records() const;

 private:
  std::map<std::string, HazardRecord> open_;
  std::vector<HazardRecord> fixed_;
};

}  // namespace wavegate::store
