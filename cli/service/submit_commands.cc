// The commands that wait for a job, then print its report and exit as `check` does.
#include <iostream>
#include <memory>

#include "base/status_macros.h"
#include "cli/check_flags.h"
#include "cli/console.h"
#include "cli/service/commands.h"
#include "cli/service/flags.h"
#include "client/submit.h"

namespace wavegate::cli {
namespace {

struct SubmitFlags {
  Remote remote;
  CheckFlags check;
  // Holds the flags that are its fields as they stand.
  v1::CreateJobRequest request;
  std::string job_id;
  bool no_wait = false;
};

absl::StatusOr<v1::Report> AwaitReport(client::Submitter& submitter, const std::string& job_id) {
  ProgressLine line;
  return submitter.AwaitReport(job_id, [&](const v1::Job& job) {
    const v1::JobProgress& now = job.progress();
    line.Update({now.files_done(), now.files(), now.kernels_done(), now.kernels()});
  });
}

absl::StatusOr<int> Follow(client::Submitter& submitter, const std::string& job_id,
                           const SubmitFlags& flags) {
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Report report, AwaitReport(submitter, job_id));
  return PrintReport(report, flags.check.style);
}

absl::StatusOr<int> FollowNew(client::Submitter& submitter, const v1::Job& job, const SubmitFlags& flags) {
  if (flags.no_wait) {
    std::cout << job.id() << '\n';
    return 0;
  }
  std::cerr << "job " << job.id() << '\n';
  return Follow(submitter, job.id(), flags);
}

absl::StatusOr<int> Submit(client::Submitter& submitter, const SubmitFlags& flags) {
  WAVEGATE_ASSIGN_OR_RETURN(const CheckRequest check, MakeCheckRequest(flags.check));
  v1::CreateJobRequest request = flags.request;
  *request.mutable_options() = check.options;
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, submitter.Create(check.inputs, std::move(request)));
  return FollowNew(submitter, job, flags);
}

absl::StatusOr<int> Report(client::Submitter& submitter, const SubmitFlags& flags) {
  return Follow(submitter, flags.job_id, flags);
}

absl::StatusOr<int> Rerun(client::Submitter& submitter, const SubmitFlags& flags) {
  WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, submitter.Rerun(flags.job_id));
  return FollowNew(submitter, job, flags);
}

using Action = absl::StatusOr<int> (*)(client::Submitter&, const SubmitFlags&);

SubmitFlags& AddCommand(CLI::App& parser, Action action, std::vector<Command>& commands) {
  auto flags = std::make_shared<SubmitFlags>();
  AddRemoteFlags(parser, flags->remote);
  commands.push_back({&parser, [flags, action]() -> absl::StatusOr<int> {
                        WAVEGATE_ASSIGN_OR_RETURN(client::Endpoint endpoint, Resolve(flags->remote));
                        client::Connection server(std::move(endpoint));
                        client::Submitter submitter(server);
                        return action(submitter, *flags);
                      }});
  return *flags;
}

void AddNoWaitFlag(CLI::App& parser, SubmitFlags& flags) {
  parser.add_flag("--no-wait", flags.no_wait, "Print the job's id and leave it to run");
}

void AddSubmitFlags(CLI::App& parser, SubmitFlags& flags) {
  v1::CreateJobRequest& request = flags.request;
  AddNoWaitFlag(parser, flags);
  parser.add_flag_callback(
      "--no-cache", [&] { request.set_no_cache(true); }, "Check even the kernels whose results are known");
  AddEnumFlag(parser, "--priority", "Its place in the queue (default normal)", request,
              &v1::CreateJobRequest::set_priority);
  parser.add_option("--request-id", *request.mutable_request_id(),
                    "Repeating the command with this id finds the same job");
  AddLabelFlags(parser, *request.mutable_labels());
  AddCheckFlags(parser, flags.check);
  parser.get_option("--jobs")->description("Ignored: the workers choose");
}

void AddJobFlags(CLI::App& parser, SubmitFlags& flags) {
  parser.add_option("JOB", flags.job_id, "The job's id")->type_name("")->required();
  AddStyleFlags(parser, flags.check.style);
}

}  // namespace

void AddSubmitCommands(CLI::App& app, CLI::App& job, std::vector<Command>& commands) {
  CLI::App& submit = *app.add_subcommand("submit", "Check kernels through a server");
  AddSubmitFlags(submit, AddCommand(submit, Submit, commands));

  CLI::App& report = *job.add_subcommand("report", "Wait for a job and print its report");
  AddJobFlags(report, AddCommand(report, Report, commands));

  CLI::App& rerun = *job.add_subcommand("rerun", "Check a job's files again, without the cache");
  SubmitFlags& flags = AddCommand(rerun, Rerun, commands);
  AddJobFlags(rerun, flags);
  AddNoWaitFlag(rerun, flags);
}

}  // namespace wavegate::cli
