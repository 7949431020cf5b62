// Takes runs through their stages. A stage that makes jobs is followed by the next once they have ended.
#include "server/github/tables/runs.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "server/github/bot/assessment.h"
#include "server/github/bot/conclusion.h"
#include "server/github/bot/gather.h"
#include "server/github/bot/steps.h"
#include "server/github/tables/mail.h"
#include "server/store/jobs.h"

namespace wavegate::github {
namespace {

using bot::Run;

// Some 17 minutes' worth, after which the pull request is told.
constexpr int64_t kMostFailures = 10;

// No token's name has a colon. Each repository thereby has its own cache and its own share of the queue.
std::string OwnerOf(const Run& run) { return "github:" + run.repository().full_name(); }

class Stepper {
 public:
  Stepper(const Context& context, const store::DueRun& due)
      : context_(context), due_(due), subject_(due.subject), run_(due.run) {}

  absl::Status Step() {
    const Run::Stage stage = run_.stage();
    run_.set_stage(static_cast<Run::Stage>(stage + 1));
    if (stage == Run::GATHER) return Gather(context_, run_);
    if (stage == Run::REPORT) {
      WAVEGATE_ASSIGN_OR_RETURN(conclusion_, Conclude(context_, subject_, run_));
      return absl::OkStatus();
    }
    for (bot::Part& part : *run_.mutable_parts()) WAVEGATE_RETURN_IF_ERROR(StartJob(stage, part));
    if (stage == Run::CHECK_AFTER && IsHistory()) End();
    return absl::OkStatus();
  }

  // After a step that failed for good.
  void GiveUp(const absl::Status& status) {
    const Run::Stage stage = due_.run.stage();
    awaited_.clear();
    run_.set_stage(Run::REPORT);
    if (stage == Run::LIST || stage == Run::TRY_FIX) {
      *run_.mutable_parts() = due_.run.parts();
      return;
    }
    // Telling of the failure has failed too.
    const bool is_mute = stage == Run::REPORT && run_.parts().empty();
    run_.clear_parts();
    run_.add_problems(std::string(status.message()));
    if (is_mute || !HasCheck(run_)) End();
  }

  void Commit(store::Session& sql) {
    if (!store::SaveRun(sql, run_, awaited_) || run_.stage() != Run::ENDED) return;
    conclusion_.Queue(sql, subject_, run_);
    if (run_.purpose() == Run::PUBLICATION && !conclusion_.gist)
      store::RefuseGist(sql, subject_, run_.problems(0));
  }

 private:
  bool IsHistory() const {
    return run_.purpose() == Run::FILE_HISTORY || run_.purpose() == Run::ARTIFACT_HISTORY;
  }

  // The history has no page to say these on.
  void End() {
    run_.set_stage(Run::ENDED);
    for (const std::string& problem : run_.problems())
      Log("github run incomplete", {{"subject", subject_}, {"problem", problem}});
  }

  // The merge base goes first, so that the kernels which have not changed are then in the cache.
  absl::Status StartJob(Run::Stage stage, bot::Part& part) {
    if (stage == Run::CHECK_BEFORE) return Submit(*part.mutable_before(), {{"commit", run_.merge_base()}});
    if (stage == Run::CHECK_AFTER) {
      return Submit(*part.mutable_after(),
                    {{"commit", run_.commit()},
                     {"pull_request", run_.pull_request() == 0 ? "" : absl::StrCat(run_.pull_request())},
                     {"author", run_.author()},
                     {"baseline_job", part.before().id()}});
    }
    if (stage == Run::TRY_FIX && (part.listing().id().empty() || part.sources().empty()))
      return absl::OkStatus();
    const auto assessment = Assessment::Load(context_.database(), run_, part);
    if (absl::IsFailedPrecondition(assessment.status())) return absl::OkStatus();  // The report will say so.
    WAVEGATE_RETURN_IF_ERROR(assessment.status());
    if (stage == Run::LIST) {
      *part.mutable_listing()->mutable_request() = (*assessment)->ListingRequest();
      return Submit(*part.mutable_listing(), {{"purpose", "listing"}});
    }
    WAVEGATE_ASSIGN_OR_RETURN(*part.mutable_fix()->mutable_request(), (*assessment)->FixRequest());
    return Submit(*part.mutable_fix(), {{"purpose", "fix"}});
  }

  absl::Status Submit(bot::Part::Job& job, std::map<std::string, std::string> labels) {
    const int number = ++jobs_seen_;
    v1::CreateJobRequest request = std::move(*job.mutable_request());
    job.clear_request();
    if (!request.inputs().empty()) {
      labels.insert(
          {{"repository", run_.repository().full_name()}, {"repository_url", run_.repository().html_url()}});
      for (const auto& [key, value] : labels) {
        if (!value.empty()) (*request.mutable_labels())[key] = value;
      }
      if (!request.has_options()) {
        request.mutable_options()->set_fail_on(run_.config().fail_on());
        *request.mutable_options()->mutable_suppressions() = run_.config().suppressions();
      }
      request.set_request_id(absl::StrCat(run_.id(), " ", run_.stage(), " ", number));
      WAVEGATE_ASSIGN_OR_RETURN(const v1::Job made, store::CreateJob(context_.database(), request,
                                                                     store::TrustedCaller(OwnerOf(run_)),
                                                                     context_.quotas.queued_jobs));
      Log("job accepted", {{"job", made.id()}, {"owner", made.owner()}, {"subject", subject_}});
      job.set_id(made.id());
    }
    if (!job.id().empty()) awaited_.push_back(job.id());
    return absl::OkStatus();
  }

  const Context& context_;
  const store::DueRun& due_;
  const std::string& subject_;
  Run run_;
  int jobs_seen_ = 0;
  std::vector<std::string> awaited_;
  Conclusion conclusion_;
};

absl::Status Abandon(const Context& context, const Run& run) {
  std::vector<std::string> jobs;
  WAVEGATE_RETURN_IF_ERROR(context.database().Transact([&](store::Session& sql) {
    jobs = store::UnfinishedJobs(sql, OwnerOf(run), run.id());
    return absl::OkStatus();
  }));
  for (const std::string& job : jobs) {
    WAVEGATE_RETURN_IF_ERROR(store::CancelJob(context.database(), job, {OwnerOf(run)}).status());
    Log("job cancelled", {{"job", job}, {"by", OwnerOf(run)}});
  }
  return context.lease.Transact([&](store::Session& sql) {
    store::CloseRun(sql, run.id());
    return absl::OkStatus();
  });
}

absl::Status Advance(const Context& context, const store::DueRun& due) {
  Stepper stepper(context, due);
  const absl::Status status = stepper.Step();
  const std::optional<store::Retry> retry = PlanRetry(status, due.failures, kMostFailures);
  if (!status.ok()) {
    Log(retry ? "github run postponed" : "github run failed", {{"subject", due.subject}, {"error", status}});
    if (!retry) stepper.GiveUp(status);
  }
  return context.lease.Transact([&](store::Session& sql) {
    retry ? store::PostponeRun(sql, due.run.id(), *retry) : stepper.Commit(sql);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<bool> AdvanceRun(const Context& context, RunsInHand& in_hand) {
  std::optional<store::DueRun> due;
  {
    const std::scoped_lock lock(in_hand.mutex);
    WAVEGATE_RETURN_IF_ERROR(context.lease.Transact([&](store::Session& sql) {
      due = store::NextRun(sql, in_hand.ids);
      return absl::OkStatus();
    }));
    if (!due) return false;
    in_hand.ids.push_back(due->run.id());
  }
  const absl::Cleanup let_go = [&] {
    const std::scoped_lock lock(in_hand.mutex);
    std::erase(in_hand.ids, due->run.id());
  };
  WAVEGATE_RETURN_IF_ERROR(due->is_current ? Advance(context, *due) : Abandon(context, due->run));
  return true;
}

}  // namespace wavegate::github
