// The one rule for "would this later run have found that hazard?". diff, the history and the bot all ask it
// before they call a hazard fixed.
//
// A run of a kernel makes checks: the static pass, and each replay. A check's name covers everything but the
// kernel that decides what it can find. A finding is rechecked by a run that has no gap, and that made one of
// the checks which found it.
//
//   const Checks found_by = Run(before, Conditions(earlier_options)).ChecksThatFound(finding);
//   const bool is_fixed = Run(after, Conditions(later_options)).WouldFind(finding, found_by);
//
// The history stores these names, so a change to them needs a migration that works it out again.
#pragma once

#include <map>
#include <set>
#include <string>

#include "wavegate/v1/report.pb.h"

namespace wavegate::diff {

using Checks = std::set<std::string>;

// What the options of a check decide about its findings. The strings are digests.
struct Conditions {
  explicit Conditions(const v1::CheckOptions& options);

  // How a source is assembled.
  std::string build;
  // How a kernel is launched.
  std::string launch;
  // The same for its output. A launch file also holds the reference, which may be what was wrong, so here it
  // counts by its name alone.
  std::string reference;
  bool no_back_pressure;
  bool lists_info;
  bool lists_all_warnings;
};

// The report must outlive it.
class Run {
 public:
  Run(const v1::KernelReport& report, Conditions conditions);

  // `finding` is one of this run's.
  Checks ChecksThatFound(const v1::Finding& finding) const;
  // Of `finding`, which is an earlier run's, only the kind, the severity and the fingerprint count.
  bool WouldFind(const v1::Finding& finding, const Checks& found_by) const;

  const Checks& wrong_outputs() const { return wrong_outputs_; }
  // `check` is among an earlier run's wrong_outputs().
  bool Validates(const std::string& check) const { return !has_other_gap_ && right_outputs_.contains(check); }

 private:
  std::string StaticCheck(const v1::Finding& finding) const;
  bool MayBeHidden(const v1::Finding& finding, bool was_replayed) const;

  const v1::KernelReport& report_;
  const Conditions conditions_;
  // Unchecked LDS, accepted or not, hides only what the static pass would find there.
  bool has_lds_gap_ = false;
  bool has_other_gap_ = false;
  // The fingerprints of the pairs that an LDS race lists behind its own.
  std::set<std::string> later_pairs_;
  std::map<std::string, Checks> replays_by_fingerprint_;
  Checks whole_replays_, wrong_outputs_, right_outputs_;
  // The fingerprints of the findings below ERROR, by kind.
  std::map<std::string, std::set<std::string>> warnings_;
};

// Whether a check with these options would have had the kernel, had its files held it.
bool WouldSelect(const v1::CheckOptions& options, const std::string& name, const std::string& arch);

// Tells a replay from the kernel's others. Solution indices are left out, as they change whenever a library
// gains one.
std::string ReplayKey(const v1::Replay& replay);

}  // namespace wavegate::diff
