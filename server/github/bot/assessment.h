// What the ended jobs of one part amount to, and the further jobs that they call for.
//
// The listings of a whole library would not fit in a report, so the first two jobs have none. A third lists
// the kernels that turned out to differ, and proposes a fix. A fourth checks the sources with that fix.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/diff/pairing.h"
#include "server/github/wording/outcome.h"
#include "server/store/job_options.h"

namespace wavegate::github {

class Assessment {
 public:
  // FailedPrecondition if one of the first two jobs was cancelled.
  static absl::StatusOr<std::unique_ptr<Assessment>> Load(store::Database& database, const bot::Run& run,
                                                          const bot::Part& part);

  const v1::Report& after() const { return after_.report; }

  // Each has no inputs if there is nothing to ask.
  v1::CreateJobRequest ListingRequest() const;
  absl::StatusOr<v1::CreateJobRequest> FixRequest() const;

  absl::StatusOr<PartResult> Result() const;

 private:
  struct Side {
    v1::CreateJobRequest request;
    v1::Report report;
    store::JobOptions options;
  };

  Assessment(store::Database& database, bot::Part part) : database_(database), part_(std::move(part)) {}

  absl::StatusOr<Side> LoadSide(const std::string& job, const bot::Config& config) const;
  absl::Status LoadListings();
  const v1::Listing* ListingOf(const diff::KernelVersion& version) const;
  std::set<const v1::FileReport*> FixableFiles() const;
  std::set<const v1::KernelReport*> KernelsToList() const;
  absl::StatusOr<std::vector<FileFix>> ProposedFixes() const;
  absl::StatusOr<bool> FixHolds() const;

  store::Database& database_;
  const bot::Part part_;
  Side before_;
  Side after_;
  v1::Report listed_;
  // These point into the three reports.
  std::map<std::string, const v1::Listing*> listings_;
  std::vector<diff::KernelPair> pairs_;
  // In the order of the pairs.
  v1::Comparison comparison_;
};

}  // namespace wavegate::github
