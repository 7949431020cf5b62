// `wavegate diff`, apart from where its checks run.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/check_flags.h"
#include "wavegate/v1/comparison.pb.h"

namespace wavegate::cli {

struct DiffFlags {
  // Its `paths` are the later files.
  CheckFlags check;
  std::string before;
  // What the report calls the earlier path, then the later one. May be shorter.
  std::vector<std::string> labels;
  // Where the evidence goes, if anywhere.
  std::string evidence;
  // The options as typed, without those that name files, for the command that reproduces the evidence.
  std::vector<std::string> plain_arguments;
};

// Gives a report with one file for each input, in their order. The first `earlier` are the earlier version.
using Checker = std::function<absl::StatusOr<v1::Report>(std::span<const runner::Input>, size_t earlier,
                                                         const v1::CheckOptions&)>;

struct Side {
  // One for each file of the report. One that cannot be opened gets no instruction diff.
  std::span<const runner::Input> inputs;
  const v1::CheckOptions& options;
  v1::Report report;
  // By index, for the files that had options of their own.
  std::map<int, v1::CheckOptions> file_options;
};

// For reports that exist already. The later options say what fails.
v1::Comparison CompareSides(const Side& before, const Side& after);

// Checks both sides in one call, prints their comparison and returns the exit status.
absl::StatusOr<int> Diff(DiffFlags flags, const Checker& checker);

}  // namespace wavegate::cli
