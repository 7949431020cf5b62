// The commands that each make one kind of call and print its answer.
#include <algorithm>
#include <iostream>
#include <limits>
#include <memory>

#include "cli/service/commands.h"
#include "cli/service/dashboard_link.h"
#include "cli/service/flags.h"
#include "cli/service/submitter.h"
#include "cli/service/tables.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"
#include "common/report/render.h"

namespace wavegate::cli {
namespace {

constexpr uint32_t kRecentRows = 50;
constexpr uint32_t kEveryRow = std::numeric_limits<uint32_t>::max();

template <typename Request>
struct Query {
  CLI::App& parser;
  Remote remote;
  Request request;
  std::string format = "text";
  uint32_t limit = kEveryRow;

  template <typename Response>
  void Print(const Response& response) const {
    std::cout << (format == "json" ? report::ToJson(response) : ToText(response));
  }
};

template <typename Response, typename Request>
absl::Status AskOnce(client::Connection& server, Query<Request>& query) {
  WAVEGATE_ASSIGN_OR_RETURN(const Response response, server.Ask<Response>(query.request));
  query.Print(response);
  return absl::OkStatus();
}

// Joins pages up to the limit. The rows are the first field of every list.
template <typename Response, typename Request>
absl::Status AskForPages(client::Connection& server, Query<Request>& query) {
  Response all;
  const auto rows = [&]() -> uint32_t {
    return all.GetReflection()->FieldSize(all, all.GetDescriptor()->field(0));
  };
  do {
    query.request.set_page_size(query.limit - rows());
    WAVEGATE_ASSIGN_OR_RETURN(const Response page, server.Ask<Response>(query.request));
    all.MergeFrom(page);
    all.set_next_page_token(page.next_page_token());
    query.request.set_page_token(page.next_page_token());
  } while (!all.next_page_token().empty() && rows() < query.limit);
  query.Print(all);
  if (!all.next_page_token().empty()) std::cerr << "There are more: raise --limit.\n";
  return absl::OkStatus();
}

absl::Status Watch(client::Connection& server, Query<v1::WatchJobRequest>& query) {
  return Submitter(server)
      .Await(query.request.job_id(),
             [&](const v1::Job& job) {
               std::cout << (query.format == "json" ? report::ToJson(job) : Status(job) + "\n") << std::flush;
             })
      .status();
}

absl::Status Download(client::Connection& server, Query<v1::DownloadArtifactRequest>& query) {
  return server.Receive<v1::Chunk>(query.request, [](const v1::Chunk& chunk) { std::cout << chunk.data(); });
}

// Adds subcommands to one parser.
class Family {
 public:
  Family(CLI::App& parent, std::vector<Command>& commands) : parent_(parent), commands_(commands) {}

  template <typename Request>
  Query<Request>& Add(const char* name, const char* help,
                      absl::Status (*action)(client::Connection&, Query<Request>&)) {
    CLI::App& parser = *parent_.add_subcommand(name, help);
    auto query = std::make_shared<Query<Request>>(parser);
    if constexpr (requires { query->request.job_id(); }) {
      parser.add_option("JOB", *query->request.mutable_job_id(), "The job's id")->type_name("")->required();
    }
    if constexpr (!std::is_same_v<Request, v1::DownloadArtifactRequest>) {
      parser.add_option("--format", query->format, "The form of the output (default text)")
          ->type_name("text|json")
          ->check(CLI::IsMember({"text", "json"}).description(""));
    }
    AddRemoteFlags(parser, query->remote);
    commands_.push_back({&parser, [query, action]() -> absl::StatusOr<int> {
                           WAVEGATE_ASSIGN_OR_RETURN(client::Endpoint endpoint, Resolve(query->remote));
                           client::Connection server(std::move(endpoint));
                           DropInvalidUtf8(query->request);
                           WAVEGATE_RETURN_IF_ERROR(action(server, *query));
                           if (std::cout.flush()) return 0;
                           return absl::DataLossError("cannot write to standard output");
                         }});
    return *query;
  }

  template <typename Request, typename Response>
  Query<Request>& AddList(const char* name, const char* help, uint32_t limit) {
    Query<Request>& query = Add(name, help, AskForPages<Response, Request>);
    query.limit = limit;
    query.parser
        .add_option("--limit", query.limit,
                    limit == kEveryRow ? "The most to list" : "The most to list (default 50)")
        ->type_name("N")
        ->check(CLI::Range(1U, kEveryRow).description(""));
    return query;
  }

 private:
  CLI::App& parent_;
  std::vector<Command>& commands_;
};

void AddJobQueries(Family job) {
  auto& list =
      job.AddList<v1::ListJobsRequest, v1::ListJobsResponse>("list", "List jobs, newest first", kRecentRows);
  AddEnumFlag(list.parser, "--state", "Only jobs in this state", list.request,
              &v1::ListJobsRequest::set_state);
  AddEnumFlag(list.parser, "--verdict", "Only jobs with this verdict", list.request,
              &v1::ListJobsRequest::set_verdict);
  list.parser.add_option("--owner", *list.request.mutable_owner(),
                         "Only the jobs of the token with this name");
  AddLabelFlags(list.parser, *list.request.mutable_labels());

  job.Add("get", "Show a job", AskOnce<v1::Job, v1::GetJobRequest>);
  job.Add("watch", "Print a job's progress until it ends", Watch);
  job.Add("cancel", "Cancel a job", AskOnce<v1::Job, v1::CancelJobRequest>);

  job.Add("delete", "Delete a job, and work out its branch's history again",
          AskOnce<v1::Job, v1::DeleteJobRequest>);

  auto& kernels = job.AddList<v1::ListKernelsRequest, v1::ListKernelsResponse>(
      "kernels", "List a job's kernels", kEveryRow);
  AddEnumFlag(kernels.parser, "--verdict", "Only kernels with this verdict", kernels.request,
              &v1::ListKernelsRequest::set_verdict);

  auto& findings = job.AddList<v1::ListFindingsRequest, v1::ListFindingsResponse>(
      "findings", "List a job's findings", kEveryRow);
  AddEnumFlag(findings.parser, "--severity", "Only findings of this severity", findings.request,
              &v1::ListFindingsRequest::set_severity);
  findings.parser.add_option("--kind", *findings.request.mutable_kind(), "Only findings of this kind");
  findings.parser.add_option("--cause", *findings.request.mutable_cause(), "Only findings of this cause")
      ->type_name("ID");

  job.Add("artifacts", "List what can be downloaded",
          AskOnce<v1::ListArtifactsResponse, v1::ListArtifactsRequest>);
  auto& download = job.Add("download", "Write an artifact to standard output", Download);
  download.parser.add_option("NAME", *download.request.mutable_name(), "Such as report.sarif or log.txt")
      ->type_name("")
      ->required();
}

void AddHistoryQuery(Family top) {
  auto& history = top.AddList<v1::ListKernelHistoryRequest, v1::ListKernelHistoryResponse>(
      "history", "List a kernel's results in a server's jobs, newest first", kRecentRows);
  history.parser
      .add_option("KERNEL", *history.request.mutable_kernel(), "Its name, with * and ? as wildcards")
      ->type_name("");
  history.parser.add_option("--arch", *history.request.mutable_arch(), "Only for this target")
      ->type_name("TARGET");
  history.parser.add_option("--code-sha256", *history.request.mutable_code_sha256(), "Only for this code");
  AddLabelFlags(history.parser, *history.request.mutable_labels());
}

void AddCommitQueries(Family commit) {
  auto& query = commit.Add("delete", "Delete a commit's jobs, and work out its branch's history again",
                           AskOnce<v1::DeleteCommitResponse, v1::DeleteCommitRequest>);
  query.parser.add_option("COMMIT", *query.request.mutable_commit(), "As its jobs' labels have it")
      ->type_name("")
      ->required();
  query.parser.add_option("--branch", *query.request.mutable_branch(), "Its branch")->required();
  query.parser.add_option("--repository", *query.request.mutable_repository(),
                          "Its repository, if it has one");
}

void AddDashboardCommand(CLI::App& app, std::vector<Command>& commands) {
  struct Flags {
    Remote remote;
    std::string url, job_id;
  };
  auto flags = std::make_shared<Flags>();
  CLI::App& parser =
      *app.add_subcommand("dashboard", "Print a link that signs one browser in to the dashboard");
  parser.add_option("JOB", flags->job_id, "Open this job's page")->type_name("");
  parser.add_option("--url", flags->url, "The server's address in a browser (default: the local server's)")
      ->type_name("URL");
  AddRemoteFlags(parser, flags->remote);
  commands.push_back({&parser, [flags]() -> absl::StatusOr<int> {
                        WAVEGATE_ASSIGN_OR_RETURN(
                            const std::string link,
                            MakeDashboardLink(flags->remote, flags->url, flags->job_id));
                        std::cout << link << '\n';
                        return 0;
                      }});
}

void AddTokenQueries(Family token) {
  auto& create =
      token.Add("create", "Make a token and print it, this once", AskOnce<v1::Token, v1::CreateTokenRequest>);
  create.parser.add_option("NAME", *create.request.mutable_name(), "Who or what will hold it")
      ->type_name("")
      ->required();
  AddEnumFlag(create.parser, "--role", "What it allows", create.request, &v1::CreateTokenRequest::set_role)
      ->required();
  create.parser
      .add_option(
          "--repository",
          [&create](const CLI::results_t& names) {
            create.request.mutable_repositories()->Add(names.begin(), names.end());
            return true;
          },
          "Limit it to this repository, which may be private; may be repeated")
      ->type_name("NAME")
      ->take_all();
  token.Add("list", "List tokens", AskOnce<v1::ListTokensResponse, v1::ListTokensRequest>);
  auto& revoke = token.Add("revoke", "End a token", AskOnce<v1::Token, v1::RevokeTokenRequest>);
  revoke.parser.add_option("NAME", *revoke.request.mutable_name(), "Its name")->type_name("")->required();
}

}  // namespace

void AddQueryCommands(CLI::App& app, CLI::App& job, std::vector<Command>& commands) {
  AddJobQueries({job, commands});
  AddHistoryQuery({app, commands});
  AddCommitQueries(
      {*app.add_subcommand("commit", "Manage the commits of a server's history")->require_subcommand(1),
       commands});
  AddDashboardCommand(app, commands);
  AddTokenQueries(
      {*app.add_subcommand("token", "Manage a server's access tokens")->require_subcommand(1), commands});
}

}  // namespace wavegate::cli
