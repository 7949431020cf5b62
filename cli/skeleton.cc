#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "absl/strings/str_format.h"
#include "cli/check_flags.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/local_check.h"
#include "common/report/arguments.h"
#include "common/report/assemble.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

absl::StatusOr<int> Skeleton(const CheckFlags& flags) {
  absl::StatusOr<CheckRequest> request = MakeCheckRequest(flags);
  if (!request.ok()) return request.status();
  request->options.set_only(v1::STATIC);
  request->options.mutable_inspect();
  const absl::StatusOr<v1::Report> report = CheckLocally(request->inputs, request->options, flags.jobs);
  if (!report.ok()) return report.status();
  if (const std::vector<std::string> errors = report::InputErrors(*report); !errors.empty())
    return absl::InvalidArgumentError(errors.front());

  // A bundle has the same kernel for each of its targets.
  const v1::KernelReport* chosen = nullptr;
  std::vector<std::string> names;
  for (const v1::FileReport& file : report->files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      if (chosen == nullptr) chosen = &kernel;
      if (names.empty() || kernel.name() != chosen->name()) names.push_back(kernel.name());
    }
  }
  if (chosen == nullptr) return absl::InvalidArgumentError("there is no kernel");
  if (names.size() > 1)
    return absl::InvalidArgumentError("choose one kernel with --kernel, from " + report::ShortList(names));
  if (!chosen->resources().has_descriptor() || !chosen->has_profile()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s cannot be launched: it needs readable code and a descriptor (an .amdhsa_kernel block)",
        chosen->name()));
  }
  std::cout << report::LaunchSkeleton(*chosen) << std::flush;
  return std::cout ? absl::StatusOr<int>(0) : absl::UnavailableError("cannot write the launch file");
}

}  // namespace

Command AddSkeletonCommand(CLI::App& app) {
  CLI::App* parser =
      app.add_subcommand("skeleton", "Print a launch file to fill in, from a kernel's arguments");
  auto flags = std::make_shared<CheckFlags>();
  AddKernelFlags(*parser, *flags);
  return {parser, [flags] { return Skeleton(*flags); }};
}

}  // namespace wavegate::cli
