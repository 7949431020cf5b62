// A delivery says only that something has changed. What the pull request is like now is read from GitHub, so
// a delivery that is late or out of order does no harm.
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/log.h"
#include "server/github/bot/checks.h"
#include "server/github/bot/steps.h"
#include "server/github/parse/webhook.h"
#include "server/github/tables/mail.h"
#include "server/github/tables/runs.h"
#include "server/github/wording/check_run.h"
#include "server/github/wording/comment.h"

namespace wavegate::github {
namespace {

using bot::Event;

// GitHub's API can trail its webhooks by a moment.
constexpr int64_t kMostLaggingReads = 2;
constexpr store::Retry kShortly = {std::chrono::milliseconds(500), false};

std::string SubjectOf(const bot::Run& run) {
  const std::string& repository = run.repository().full_name();
  if (run.purpose() == bot::Run::PULL_REQUEST) return PullSubject(repository, run.pull_request());
  if (run.purpose() == bot::Run::MERGE_GROUP) return absl::StrCat(repository, " queue ", run.commit());
  return absl::StrCat(repository, "@", run.commit(), " ", run.workflow());
}

class Handler {
 public:
  Handler(const Context& context, const store::Delivery& delivery)
      : context_(context),
        delivery_(delivery),
        event_(delivery.event),
        api_(context.For(event_.repository())) {}

  // Reads what is needed. False if it is too early to tell.
  absl::StatusOr<bool> Decide() {
    WAVEGATE_RETURN_IF_ERROR(context_.CheckServed(event_.repository()));
    if (event_.kind() == Event::QUEUED_FOR_MERGE) {
      WAVEGATE_RETURN_IF_ERROR(PlanRun(bot::Run::MERGE_GROUP, event_.queue_branch()));
      return true;
    }
    if (!event_.branch().empty()) {
      WAVEGATE_RETURN_IF_ERROR(
          PlanRun(event_.kind() == Event::PUSHED ? bot::Run::FILE_HISTORY : bot::Run::ARTIFACT_HISTORY,
                  event_.branch()));
    }
    if (event_.kind() == Event::RERUN || event_.kind() == Event::WORKFLOW_ENDED ||
        event_.kind() == Event::WAIT_ENDED)
      return FindChecksAtCommit();
    if (event_.kind() == Event::PUSHED) return true;
    WAVEGATE_ASSIGN_OR_RETURN(const gh::Pull pull, GetPull(api_, event_.pull_request()));
    if (event_.kind() == Event::PULL_CHANGED && pull.head().sha() != event_.commit() &&
        delivery_.failures < kMostLaggingReads) {
      return absl::UnavailableError("the pull request's head is not that of the delivery");
    }
    if (event_.kind() == Event::COMMAND) WAVEGATE_RETURN_IF_ERROR(ReadCommand(pull));
    if (!answer_ && (event_.kind() != Event::PULL_CLOSED || pull.state() != "open")) pulls_.push_back(pull);
    return true;
  }

  void Commit(store::Session& sql) const {
    if (planned_) store::NoteRepository(sql, planned_->repository());
    // Both its push and merge_group may tell of a merge group.
    if (planned_ && HasCheck(*planned_) && !store::CurrentRun(sql, SubjectOf(*planned_)))
      Start(sql, *planned_);
    if (planned_ && !HasCheck(*planned_)) store::StartRun(sql, SubjectOf(*planned_), *planned_);
    if (answer_) store::AddPost(sql, *answer_);
    for (const bot::Run& run : merge_groups_) Start(sql, Again(run));
    for (const gh::Pull& pull : pulls_) pull.state() == "open" ? StartCheck(sql, pull) : Close(sql, pull);
  }

 private:
  absl::Status PlanRun(bot::Run::Purpose purpose, const std::string& branch) {
    bot::Run& run = planned_.emplace();
    WAVEGATE_ASSIGN_OR_RETURN(*run.mutable_repository(), api_.Get<gh::Repository>(api_.repository_path()));
    if (!IsRepositoryName(run.repository().full_name()))
      return absl::NotFoundError("GitHub names no repository");
    run.set_id(RandomHex());
    run.set_purpose(purpose);
    run.set_commit(event_.commit());
    run.set_branch(branch);
    run.set_workflow(event_.workflow());
    return absl::OkStatus();
  }

  // These events name no pull request if it comes from a fork.
  absl::StatusOr<bool> FindChecksAtCommit() {
    std::vector<bot::Run> runs;
    WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
      runs = store::CurrentRunsAt(sql, event_.repository(), event_.commit());
      return absl::OkStatus();
    }));
    for (const bot::Run& run : runs) {
      if (!HasCheck(run) || (event_.kind() == Event::WAIT_ENDED && run.id() != event_.run())) continue;
      if (event_.kind() == Event::WORKFLOW_ENDED) {
        if (run.stage() == bot::Run::GATHER) return false;
        if (run.workflow() != event_.workflow()) continue;
      }
      if (run.purpose() == bot::Run::MERGE_GROUP) {
        merge_groups_.push_back(run);
      } else {
        WAVEGATE_ASSIGN_OR_RETURN(pulls_.emplace_back(), GetPull(api_, run.pull_request()));
      }
    }
    return true;
  }

  absl::Status ReadCommand(const gh::Pull& pull) {
    const absl::StatusOr<gh::Permission> access = api_.Get<gh::Permission>(
        absl::StrCat(api_.repository_path(), "/collaborators/", UrlEncode(event_.user()), "/permission"));
    if (!absl::IsNotFound(access.status())) WAVEGATE_RETURN_IF_ERROR(access.status());
    const absl::StatusOr<bot::Selection> request = ParseCommand(event_.arguments());
    if (!access.ok() || (access->permission() != "write" && access->permission() != "admin")) {
      // One answer for each person, so that a stranger cannot make the bot fill the page.
      Refuse(pull, "user " + Sha256::Of(event_.user()),
             "it takes write permission on this repository. Every push is checked without it.");
    } else if (pull.state() != "open") {
      Refuse(pull, absl::StrCat(event_.comment()), "the pull request is closed.");
    } else if (!request.ok()) {
      Refuse(pull, absl::StrCat(event_.comment()), std::string(request.status().message()));
    } else {
      request_ = *request;
    }
    return absl::OkStatus();
  }

  void Refuse(const gh::Pull& pull, const std::string& key, const std::string& reason) {
    store::Letter& letter = answer_.emplace();
    letter.post.set_repository(pull.base().repo().full_name());
    letter.post.set_pull_request(event_.pull_request());
    letter.subject = PullSubject(letter.post.repository(), event_.pull_request());
    bot::Post::Comment& comment = *letter.post.mutable_comment();
    comment.set_marker(Marker("answer to " + key));
    comment.set_body(DescribeRefusal(event_.user(), reason));
    comment.set_may_create(true);
  }

  // A new run of the same commit. One that someone asked for waits afresh.
  bot::Run Again(const bot::Run& last) const {
    bot::Run run;
    run.set_id(RandomHex());
    run.set_purpose(last.purpose());
    *run.mutable_repository() = last.repository();
    run.set_pull_request(last.pull_request());
    run.set_commit(last.commit());
    run.set_branch(last.branch());
    run.set_author(last.author());
    run.set_requester(last.requester());
    *run.mutable_request() = last.request();
    if (event_.kind() != Event::RERUN && event_.kind() != Event::COMMAND)
      *run.mutable_deadlines() = last.deadlines();
    return run;
  }

  void StartCheck(store::Session& sql, const gh::Pull& pull) const {
    store::NoteRepository(sql, pull.base().repo());
    const std::string subject = PullSubject(pull.base().repo().full_name(), pull.number());
    const std::optional<bot::Run> last = store::CurrentRun(sql, subject);
    const bool is_reopened = store::SetClosed(sql, subject, false);
    const bool is_same_commit = last && last->commit() == pull.head().sha();
    if (event_.kind() == Event::PULL_CHANGED && is_same_commit && last->branch() == pull.base().ref() &&
        !is_reopened)
      return;
    bot::Run run = Again(is_same_commit ? *last : bot::Run());
    *run.mutable_repository() = pull.base().repo();
    run.set_pull_request(pull.number());
    run.set_commit(pull.head().sha());
    run.set_branch(pull.base().ref());
    run.set_author(pull.user().login());
    if (event_.kind() == Event::COMMAND) {
      run.set_requester(event_.user());
      *run.mutable_request() = request_;
    }
    Start(sql, run);
    if (last && !is_same_commit) RestartPullsAt(sql, *last);
  }

  void Close(store::Session& sql, const gh::Pull& pull) const {
    const std::string subject = PullSubject(pull.base().repo().full_name(), pull.number());
    const std::optional<bot::Run> last = store::CurrentRun(sql, subject);
    if (store::SetClosed(sql, subject, true)) RestartPullsAt(sql, last.value());
  }

  // The pull request of `left` no longer has its commit. Others that do may have failed with it or waited for
  // it.
  void RestartPullsAt(store::Session& sql, const bot::Run& left) const {
    for (const bot::Run& run : store::OpenPullsAt(sql, left.repository().full_name(), left.commit()))
      Start(sql, Again(run));
  }

  void Start(store::Session& sql, const bot::Run& run) const {
    const std::string subject = SubjectOf(run);
    if (const std::optional<bot::Run> last = store::CurrentRun(sql, subject))
      QueueCheck(sql, *last, SupersededCheck(*last));
    store::StartRun(sql, subject, run);
    QueueCheck(sql, run, OpenedCheck(run));
    Log("github run started", {{"subject", subject}, {"commit", run.commit()}, {"delivery", delivery_.id}});
  }

  const Context& context_;
  const store::Delivery& delivery_;
  const Event& event_;
  const Api api_;
  // A run that is for no pull request.
  std::optional<bot::Run> planned_;
  std::vector<bot::Run> merge_groups_;
  std::optional<store::Letter> answer_;
  std::vector<gh::Pull> pulls_;
  bot::Selection request_;
};

}  // namespace

absl::StatusOr<bool> HandleDelivery(const Context& context) {
  std::optional<store::Delivery> delivery;
  WAVEGATE_RETURN_IF_ERROR(context.lease.Transact([&](store::Session& sql) {
    delivery = store::NextDelivery(sql);
    return absl::OkStatus();
  }));
  if (!delivery) return false;
  Handler handler(context, *delivery);
  const absl::StatusOr<bool> is_decided = handler.Decide();
  std::optional<store::Retry> retry = PlanRetry(is_decided.status(), delivery->failures, kMostPostFailures);
  if (is_decided.ok() && !*is_decided) retry = kShortly;
  if (!is_decided.ok()) {
    Log(retry ? "github delivery postponed" : "github delivery failed",
        {{"delivery", delivery->id}, {"error", is_decided.status()}});
  }
  WAVEGATE_RETURN_IF_ERROR(context.lease.Transact([&](store::Session& sql) {
    if (is_decided.value_or(false)) handler.Commit(sql);
    retry ? store::PostponeDelivery(sql, delivery->number, *retry)
          : store::SettleDelivery(sql, delivery->number);
    return absl::OkStatus();
  }));
  return true;
}

}  // namespace wavegate::github
