// The arguments that `check` and `submit` share, and what they ask for.
//
//   auto flags = std::make_shared<CheckFlags>();
//   AddCheckFlags(*parser, *flags);
//   ...
//   absl::StatusOr<CheckRequest> request = MakeCheckRequest(*flags);
//   return PrintReport(report, flags->style);
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "common/report/render.h"
#include "wavegate/v1/options.pb.h"
#include "workers/runner/runner.h"

namespace wavegate::cli {

struct CheckFlags {
  std::vector<std::string> paths;
  std::vector<std::string> include_folders;
  std::vector<std::string> shapes;
  std::vector<std::string> shape_files;
  std::string launch_file;
  std::string suppression_file;
  std::string output_folder;
  // Holds the flags that are options as they stand.
  v1::CheckOptions options;
  report::Style style;
  // The cores to use, on this machine.
  int jobs = 1;
};

// `flags` must outlive the parsing.
void AddCheckFlags(CLI::App& parser, CheckFlags& flags);

// The same without the files, for a command that names its own.
void AddCheckOptions(CLI::App& parser, CheckFlags& flags);

// Adds the files, the flags that say which of their kernels to take and how to read them, and the limits.
void AddKernelFlags(CLI::App& parser, CheckFlags& flags);

struct RunFlags {
  std::vector<std::string> command;
  std::string capture;
  std::string output;
  uint64_t budget_seconds = 0;
  CheckFlags check;
};

// Those of `run`, which shares some with `check`.
void AddRunFlags(CLI::App& parser, RunFlags& flags);

// Adds the --max-* flags alone, which AddCheckFlags includes.
void AddLimitFlags(CLI::App& parser, v1::Limits& limits);

// Adds --format, --verbose and --cause alone.
void AddStyleFlags(CLI::App& parser, report::Style& style);

// The cores that this process may use.
int AvailableCores();

struct CheckRequest {
  // At least one, with directories walked and siblings gathered.
  std::vector<runner::Input> inputs;
  v1::CheckOptions options;
};

// These read the files that the flags name. A failure's message is for the user.
absl::StatusOr<v1::CheckOptions> MakeCheckOptions(const CheckFlags& flags);
absl::StatusOr<CheckRequest> MakeCheckRequest(const CheckFlags& flags);

// The inputs that further paths stand for, under the same flags and the options made from them.
absl::StatusOr<std::vector<runner::Input>> InputsFor(const std::vector<std::string>& paths,
                                                     const CheckFlags& flags,
                                                     const v1::CheckOptions& options);

}  // namespace wavegate::cli
