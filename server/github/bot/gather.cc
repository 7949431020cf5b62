#include "server/github/bot/gather.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/github/bot/artifacts.h"
#include "server/github/bot/git_files.h"
#include "server/github/bot/inputs.h"
#include "server/github/parse/config.h"
#include "server/github/parse/paths.h"
#include "server/github/tables/runs.h"

namespace wavegate::github {
namespace {

using Labels = google::protobuf::Map<std::string, std::string>;

bool Succeeded(const gh::WorkflowRun& run) { return run.conclusion() == "success"; }

class Gatherer {
 public:
  Gatherer(const Context& context, bot::Run& run)
      : context_(context), run_(run), api_(context.For(run.repository().full_name())) {}

  absl::Status ForPullRequest() {
    absl::StatusOr<bot::Config> config = FetchConfig(api_, "refs/heads/" + run_.branch());
    if (absl::IsInvalidArgument(config.status())) return UnderFaultyConfig(config.status());
    WAVEGATE_ASSIGN_OR_RETURN(*run_.mutable_config(), std::move(config));
    WAVEGATE_RETURN_IF_ERROR(FindMergeBase());
    GitFiles git(context_, api_.repository(), run_.config());
    WAVEGATE_ASSIGN_OR_RETURN(const Snapshot before, git.Read(run_.merge_base()));
    WAVEGATE_ASSIGN_OR_RETURN(const Snapshot after, git.Read(run_.commit()));
    changed_ = ChangedPaths(before, after);
    if (changed_.contains(kConfigPath)) WAVEGATE_RETURN_IF_ERROR(ReviewConfig());
    WAVEGATE_RETURN_IF_ERROR(Tolerate("changed files", AddParts("changed files", before, after)));
    if (Touches(run_.config().artifacts())) {
      run_.set_workflow(run_.config().artifacts().name());
      WAVEGATE_RETURN_IF_ERROR(Tolerate("workflow " + run_.workflow(), AddArtifacts(before, after)));
    }
    return AddAttachments();
  }

  // Every kernel is checked, since the history is of what a commit holds. The cache makes that cheap.
  absl::Status ForHistory() {
    WAVEGATE_ASSIGN_OR_RETURN(*run_.mutable_config(), FetchConfig(api_, run_.commit()));
    const bool is_built = run_.purpose() == bot::Run::ARTIFACT_HISTORY;
    if (is_built && run_.workflow() != run_.config().artifacts().name()) return absl::OkStatus();
    GitFiles git(context_, api_.repository(), run_.config());
    WAVEGATE_ASSIGN_OR_RETURN(const Snapshot tree, git.Read(run_.commit()));
    Snapshot artifacts;
    if (is_built) {
      WAVEGATE_ASSIGN_OR_RETURN(artifacts, ArtifactsOfPush(run_.commit()));
      artifacts.tree = &tree;
    }
    WAVEGATE_RETURN_IF_ERROR(AddParts("history", {}, is_built ? artifacts : tree));
    if (run_.parts().empty()) return absl::OkStatus();
    v1::CreateJobRequest& request = *run_.mutable_parts(0)->mutable_after()->mutable_request();
    request.set_priority(v1::LOW);
    return LabelForHistory(git, *request.mutable_labels());
  }

 private:
  absl::Status Tolerate(const std::string& what, const absl::Status& status) {
    if (status.ok() || IsTransient(status)) return status;
    run_.add_problems(absl::StrCat(what, ": ", status.message()));
    return absl::OkStatus();
  }

  absl::Status FindMergeBase() {
    WAVEGATE_ASSIGN_OR_RETURN(
        const gh::Comparison comparison,
        api_.Get<gh::Comparison>(absl::StrCat(api_.repository_path(), "/compare/", UrlEncode(run_.branch()),
                                              "...", run_.commit(), "?per_page=1")));
    if (!IsSha(comparison.merge_base_commit().sha()))
      return absl::NotFoundError("GitHub names no merge base");
    run_.set_merge_base(comparison.merge_base_commit().sha());
    return absl::OkStatus();
  }

  // Once it was merged, a mistake would fail every pull request.
  absl::Status ReviewConfig() {
    const absl::Status status = FetchConfig(api_, run_.commit()).status();
    if (!status.ok()) return Tolerate("this pull request's own settings", status);
    run_.add_notes(
        absl::StrCat("this pull request changes ", kConfigPath, ", which takes effect once it is merged"));
    return absl::OkStatus();
  }

  // Nothing can be checked, but a required check must let the mend through.
  absl::Status UnderFaultyConfig(const absl::Status& mistake) {
    WAVEGATE_ASSIGN_OR_RETURN(const gh::PullFiles files, api_.Get<gh::PullFiles>(absl::StrCat(
                                                             api_.repository_path(), "/pulls/",
                                                             run_.pull_request(), "/files?per_page=2")));
    if (files.items_size() == 1 && files.items(0).filename() == kConfigPath) return ReviewConfig();
    run_.add_problems(absl::StrCat("on the branch ", run_.branch(), ", ", mistake.message(),
                                   "; mend it in a pull request that changes nothing else"));
    return absl::OkStatus();
  }

  bool Touches(const bot::Config::Expected& expected) const {
    return std::ranges::any_of(changed_,
                               [&](const std::string& path) { return Matches(expected.paths(), path); });
  }

  // A "!verify" adds a part and narrows none, so it cannot turn a check green.
  absl::Status AddParts(const std::string& title, const Snapshot& before, const Snapshot& after) {
    const bool is_built = after.tree != nullptr;
    bot::Config config = run_.config();
    if (is_built) *config.mutable_paths() = DefaultConfig().paths();
    for (const bool is_requested : {false, true}) {
      if (is_requested && run_.request().ByteSizeLong() == 0) break;
      WAVEGATE_ASSIGN_OR_RETURN(Plan plan, PlanInputs(context_.database(), before, after, config,
                                                      is_requested ? run_.request() : bot::Selection()));
      if (!is_requested) {
        run_.mutable_problems()->Add(plan.problems.begin(), plan.problems.end());
        run_.mutable_notes()->Add(plan.notes.begin(), plan.notes.end());
      }
      if (!plan.part.has_before() && !plan.part.has_after()) break;
      bot::Part& part = *run_.add_parts() = std::move(plan.part);
      part.set_title(is_requested ? title + " as " + run_.requester() + " asked" : title);
      part.set_is_requested(is_requested);
      if (is_built) part.clear_sources();
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Snapshot> ArtifactsOfPush(const std::string& commit) {
    WAVEGATE_ASSIGN_OR_RETURN(const auto build, FindWorkflowRun(api_, run_.workflow(), commit, "push"));
    if (build && Succeeded(*build)) return ReadArtifacts(context_, api_, *build, commit);
    return absl::NotFoundError("it left no artifact named wavegate-" + commit +
                               ", and has no successful run for that commit");
  }

  absl::Status AddArtifacts(const Snapshot& tree_before, const Snapshot& tree_after) {
    WAVEGATE_ASSIGN_OR_RETURN(const auto build,
                              FindWorkflowRun(api_, run_.workflow(), run_.commit(), "pull_request"));
    if (!build || build->status() != "completed") {
      run_.add_awaited("the workflow " + run_.workflow());
      return absl::OkStatus();
    }
    // What such a run left may be only some of the kernels.
    if (!Succeeded(*build)) return absl::FailedPreconditionError("its run ended as " + build->conclusion());
    WAVEGATE_ASSIGN_OR_RETURN(Snapshot after, ReadArtifacts(context_, api_, *build, run_.commit()));
    absl::StatusOr<Snapshot> before = ReadArtifacts(context_, api_, *build, run_.merge_base());
    if (absl::IsNotFound(before.status())) before = ArtifactsOfPush(run_.merge_base());
    WAVEGATE_RETURN_IF_ERROR(before.status());
    before->tree = &tree_before;
    after.tree = &tree_after;
    return AddParts("artifacts", *before, after);
  }

  absl::Status AddAttachments() {
    std::vector<v1::AttachJobRequest> attachments;
    WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
      attachments =
          store::ListAttachments(sql, PullSubject(api_.repository(), run_.pull_request()), run_.commit());
      return absl::OkStatus();
    }));
    for (const v1::AttachJobRequest& attachment : attachments) {
      bot::Part& part = *run_.add_parts();
      part.set_title("submission " + attachment.name());
      part.set_is_submitted(true);
      part.mutable_before()->set_id(attachment.baseline_job_id());
      part.mutable_after()->set_id(attachment.job_id());
    }
    for (const bot::Config::Expected& expected : run_.config().submissions()) {
      if (Touches(expected) &&
          std::ranges::count(attachments, expected.name(), &v1::AttachJobRequest::name) == 0)
        run_.add_awaited("the submission " + expected.name());
    }
    return absl::OkStatus();
  }

  absl::Status LabelForHistory(const GitFiles& git, Labels& labels) const {
    WAVEGATE_ASSIGN_OR_RETURN(const gh::GitCommit commit, git.GetCommit(run_.commit()));
    WAVEGATE_ASSIGN_OR_RETURN(
        const gh::Pulls pulls,
        api_.Get<gh::Pulls>(absl::StrCat(api_.repository_path(), "/commits/", run_.commit(), "/pulls")));
    labels["branch"] = run_.branch();
    labels["commit_time"] = commit.committer().date();
    labels["author"] = commit.author().name();
    for (const gh::Pull& pull : pulls.items()) {
      if (pull.merged_at().empty()) continue;
      labels["merged_pull_request"] = absl::StrCat(pull.number());
      labels["author"] = pull.user().login();
    }
    return absl::OkStatus();
  }

  const Context& context_;
  bot::Run& run_;
  const Api api_;
  std::set<std::string> changed_;
};

}  // namespace

absl::Status Gather(const Context& context, bot::Run& run) {
  Gatherer gatherer(context, run);
  return run.purpose() == bot::Run::PULL_REQUEST ? gatherer.ForPullRequest() : gatherer.ForHistory();
}

}  // namespace wavegate::github
