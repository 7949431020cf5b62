#include "server/github/bot/gather.h"

#include <algorithm>
#include <chrono>
#include <ctime>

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

using std::chrono::seconds;

// GitHub lists a run within moments of the event that starts it.
constexpr seconds kLongestStart = std::chrono::minutes(15);
// GitHub drops a run that has not been approved by then.
constexpr seconds kLongestApproval = std::chrono::days(30);

// It is listed as completed until a maintainer approves it.
bool AwaitsApproval(const gh::WorkflowRun& run) {
  return run.conclusion() == "action_required" || run.status() == "action_required";
}

bool Succeeded(const gh::WorkflowRun& run) { return run.conclusion() == "success"; }

class Gatherer {
 public:
  Gatherer(const Context& context, bot::Run& run)
      : context_(context), run_(run), api_(context.For(run.repository().full_name())) {}

  absl::Status ForCheck() {
    absl::StatusOr<bot::Config> config = FetchConfig(api_, "refs/heads/" + run_.branch());
    if (absl::IsInvalidArgument(config.status())) {
      if (!IsMergeGroup()) return UnderFaultyConfig(config.status());
      // Only the mend can have passed its own check.
      config = FetchConfig(api_, run_.commit());
    }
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
    // A submission is for a pull request's head, and was needed to enter the queue.
    return IsMergeGroup() ? absl::OkStatus() : AddAttachments();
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
    if (run_.problems().empty()) (*request.mutable_labels())["whole_tree"] = is_built ? "artifacts" : "files";
    return LabelForHistory(git, *request.mutable_labels());
  }

 private:
  bool IsMergeGroup() const { return run_.purpose() == bot::Run::MERGE_GROUP; }
  seconds LongestWait() const { return seconds(context_.settings.wait_seconds); }

  // The time counts from the commit's first run that waited for `what`.
  void Await(const std::string& what, seconds longest, const std::string& advice) {
    const int64_t now = std::time(nullptr);
    if (now < run_.mutable_deadlines()->insert({what, now + longest.count()}).first->second)
      return run_.add_awaited(what);
    run_.add_problems(absl::StrCat("the wait for ", what, " has run out; ", advice));
  }

  absl::Status Tolerate(const std::string& what, const absl::Status& status) {
    if (status.ok() || IsTransient(status)) return status;
    run_.add_problems(absl::StrCat(what, ": ", status.message()));
    return absl::OkStatus();
  }

  // Only the first page of a comparison has the changed files, and GitHub refuses it if those take too long.
  absl::Status FindMergeBase() {
    WAVEGATE_ASSIGN_OR_RETURN(
        const gh::Comparison comparison,
        api_.Get<gh::Comparison>(absl::StrCat(api_.repository_path(), "/compare/", UrlEncode(run_.branch()),
                                              "...", run_.commit(), "?per_page=1&page=2")));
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

  absl::Status AwaitStart() {
    if (!IsMergeGroup()) {
      WAVEGATE_ASSIGN_OR_RETURN(const gh::Pull pull, GetPull(api_, run_.pull_request()));
      if (pull.has_mergeable() && !pull.mergeable())
        return absl::FailedPreconditionError(
            "GitHub starts no workflow while there is a merge conflict; resolve it");
    }
    Await("the workflow " + run_.workflow() + " to start", std::min(kLongestStart, LongestWait()),
          IsMergeGroup() ? "it needs the trigger merge_group" : "its paths must cover artifacts.paths");
    return absl::OkStatus();
  }

  absl::Status AddArtifacts(const Snapshot& tree_before, const Snapshot& tree_after) {
    WAVEGATE_ASSIGN_OR_RETURN(const auto build,
                              FindWorkflowRun(api_, run_.workflow(), run_.commit(),
                                              IsMergeGroup() ? "merge_group" : "pull_request"));
    if (!build) return AwaitStart();
    if (AwaitsApproval(*build)) {
      Await("a maintainer to approve the workflow " + run_.workflow(), kLongestApproval, "push again");
      return absl::OkStatus();
    }
    if (build->status() != "completed") {
      Await("the workflow " + run_.workflow(), LongestWait(), "the check runs again when it ends");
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
        Await("the submission " + expected.name(), LongestWait(), "the check runs again when it arrives");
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
  return HasCheck(run) ? gatherer.ForCheck() : gatherer.ForHistory();
}

}  // namespace wavegate::github
