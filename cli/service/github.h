// The flags of `serve` that set up the GitHub bot, and the pull request that `submit` reports to.
#pragma once

#include <functional>
#include <string>

#include "cli/command.h"
#include "cli/service/submitter.h"
#include "server/github/bot/settings.h"

namespace wavegate::cli {

// Returns what gives the settings after the parsing, with their secrets read.
std::function<absl::StatusOr<github::Settings>()> AddBotFlags(CLI::App& parser);

struct PullRequestFlags {
  bool given() const { return !address.empty(); }

  // A number, OWNER/NAME#NUMBER or the URL of its page.
  std::string address;
  std::string name;
};

void AddPullRequestFlags(CLI::App& parser, PullRequestFlags& flags);

// Labels the job with its repository and pull request. InvalidArgument if the flags leave something open.
absl::Status LabelPullRequest(const PullRequestFlags& flags, v1::CreateJobRequest& request);

// `job` has those labels.
absl::Status AttachJob(Submitter& submitter, const PullRequestFlags& flags, const std::string& baseline_id,
                       const v1::Job& job);

Command AddPublishCommand(CLI::App& app);

}  // namespace wavegate::cli
