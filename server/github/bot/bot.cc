#include "server/github/bot/bot.h"

#include <algorithm>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/text.h"
#include "server/github/api/jwt.h"
#include "server/github/bot/leader.h"
#include "server/github/bot/webhook_route.h"
#include "server/github/parse/config.h"
#include "server/github/tables/mail.h"
#include "server/github/tables/runs.h"
#include "server/store/jobs.h"

namespace wavegate::github {
namespace {

constexpr char kDefaultAttachment[] = "ci";

// It goes into Markdown as it is.
absl::Status CheckUrl(const char* flag, std::string& url) {
  while (url.ends_with('/')) url.pop_back();
  if (!OriginOf(url).empty() && IsPlain(url, ":/._-~%[]")) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(flag, " must be a URL such as https://HOST/PATH"));
}

absl::Status CheckSettings(Settings& settings) {
  Account& account = settings.account;
  WAVEGATE_RETURN_IF_ERROR(CheckUrl("--github-api", account.api_url));
  if (!settings.public_url.empty()) WAVEGATE_RETURN_IF_ERROR(CheckUrl("--public-url", settings.public_url));
  if (!settings.webhook_secret.empty() && !account.can_post())
    return absl::InvalidArgumentError("a webhook secret needs --github-app-id or --github-token-file");
  if (!account.is_app()) return absl::OkStatus();
  if (!IsPlainName(account.app_id))
    return absl::InvalidArgumentError("--github-app-id must be the app's id or client id");
  return MakeJwt(account.app_id, account.app_key).status();
}

// The service has meanings of its own for the other codes, and hides the message of Unavailable.
absl::Status ForCaller(const absl::Status& status) {
  return status.ok() ? status : absl::FailedPreconditionError(status.message());
}

class DatabaseBot final : public Bot {
 public:
  DatabaseBot(store::Database& database, Settings settings, const Quotas& quotas)
      : settings_(std::move(settings)),
        quotas_(quotas),
        client_(settings_.account, database),
        unheld_(database),
        context_{settings_, quotas_, client_, unheld_} {}

  void Start(const std::string& own_url) override {
    if (!settings_.account.can_post() && settings_.account.gist_token.empty()) return;
    Settings settings = settings_;
    if (settings.public_url.empty()) settings.public_url = own_url;
    leader_ = std::jthread([this, settings](const std::stop_token& stop) {
      CompeteForLease(context_.database(), client_, settings, quotas_, stop);
    });
  }

  std::optional<http::Response> HandleWebhook(http::Request& request) override {
    const std::string target = request.target();
    if (target.substr(0, target.find('?')) != kWebhookPath) return std::nullopt;
    return ReceiveDelivery(context_, request);
  }

  absl::StatusOr<std::string> Attach(const v1::AttachJobRequest& asked,
                                     const store::Caller& caller) override {
    v1::AttachJobRequest request = asked;
    if (request.name().empty()) request.set_name(kDefaultAttachment);
    WAVEGATE_RETURN_IF_ERROR(CheckAttachment(request));
    WAVEGATE_RETURN_IF_ERROR(context_.database().Transact(
        [&](store::Session& sql) { return store::CheckRepository(sql, caller, request.repository()); }));
    const absl::StatusOr<gh::Pull> pull =
        GetPull(context_.For(request.repository()), static_cast<int>(request.pull_request()));
    // It is stored all the same if GitHub is away, and counts only if its commit is the head.
    if (!IsTransient(pull.status())) WAVEGATE_RETURN_IF_ERROR(ForCaller(pull.status()));
    // Only now may it be known to be private.
    WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
      if (pull.ok()) store::NoteRepository(sql, pull->base().repo());
      return store::CheckRepository(sql, caller, request.repository());
    }));
    if (pull.ok() && pull->state() != "open")
      return absl::FailedPreconditionError("the pull request is closed");
    if (pull.ok() && pull->head().sha() != request.commit()) {
      return absl::FailedPreconditionError(absl::StrCat("the head of the pull request is ",
                                                        pull->head().sha(), ", and not ", request.commit()));
    }
    bot::Event event;
    event.set_kind(bot::Event::JOB_ATTACHED);
    event.set_repository(pull.ok() ? pull->base().repo().full_name() : request.repository());
    event.set_pull_request(static_cast<int>(request.pull_request()));
    WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
      store::AddAttachment(sql, PullSubject(event.repository(), event.pull_request()), caller.name, request);
      store::AddDelivery(sql, "attachment " + RandomHex(), event);
      return absl::OkStatus();
    }));
    return pull.ok() ? pull->html_url() : "";
  }

  absl::StatusOr<std::string> Publish(const v1::PublishJobRequest& request) override {
    if (settings_.account.gist_token.empty())
      return absl::FailedPreconditionError("this server was started without --github-gist-token-file");
    bot::Run run;
    WAVEGATE_RETURN_IF_ERROR(CheckPublishable(request.job_id(), run));
    if (!request.baseline_job_id().empty())
      WAVEGATE_RETURN_IF_ERROR(CheckPublishable(request.baseline_job_id(), run));
    run.set_id(RandomHex());
    run.set_purpose(bot::Run::PUBLICATION);
    run.set_stage(bot::Run::LIST);
    run.set_listed(request.listed());
    bot::Part& part = *run.add_parts();
    part.set_is_submitted(true);
    part.mutable_before()->set_id(request.baseline_job_id());
    part.mutable_after()->set_id(request.job_id());
    std::string key = absl::StrCat(request.listed() ? "public" : "secret", " gist ", request.job_id(), " ",
                                   request.baseline_job_id());
    WAVEGATE_RETURN_IF_ERROR(context_.database().Transact([&](store::Session& sql) {
      const std::optional<bot::Run> last = store::CurrentRun(sql, key);
      store::ForgetRefusal(sql, key);
      if ((!last || last->stage() == bot::Run::ENDED) && !store::FindGist(sql, key))
        store::StartRun(sql, key, run);
      return absl::OkStatus();
    }));
    return key;
  }

 private:
  absl::Status CheckAttachment(const v1::AttachJobRequest& request) const {
    if (!settings_.account.can_post())
      return absl::FailedPreconditionError(
          "this server was started without --github-app-id or --github-token-file");
    if (!IsRepositoryName(request.repository()))
      return absl::InvalidArgumentError("repository must be OWNER/NAME");
    if (static_cast<int>(request.pull_request()) <= 0)
      return absl::InvalidArgumentError("pull_request must be its number");
    if (!IsSha(request.commit()))
      return absl::InvalidArgumentError("commit must be 40 lower-case hexadecimal digits");
    if (!IsPlainName(request.name()))
      return absl::InvalidArgumentError("name takes up to 64 letters, digits and characters of ._-");
    if (request.baseline_job_id().empty() || request.baseline_job_id() == request.job_id())
      return absl::InvalidArgumentError("baseline_job_id must be another job, which checked the merge base");
    // If GitHub is away, the inbox asks again.
    if (const absl::Status served = context_.CheckServed(request.repository()); !IsTransient(served))
      WAVEGATE_RETURN_IF_ERROR(ForCaller(served));
    for (const std::string& id : {request.baseline_job_id(), request.job_id()}) {
      WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, store::GetJob(context_.database(), id));
      // That one may be private.
      const auto origin = job.labels().find("repository");
      if (origin != job.labels().end() && !absl::EqualsIgnoreCase(origin->second, request.repository()))
        return absl::FailedPreconditionError(
            absl::StrCat("job ", id, " has code of another repository, ", origin->second));
    }
    return absl::OkStatus();
  }

  // Gives the run the job's repository, so that the jobs which it makes are guarded likewise.
  absl::Status CheckPublishable(const std::string& id, bot::Run& run) {
    WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, store::GetJob(context_.database(), id));
    if (!job.has_summary()) {
      return absl::FailedPreconditionError(
          absl::StrCat("job ", id, " is ", v1::Job::State_Name(job.state()), ", so it has no report"));
    }
    if (!job.labels().contains("repository")) return absl::OkStatus();
    const std::string& name = job.labels().at("repository");
    const absl::Status status = CheckGistsAllowed(name);
    if (!status.ok()) {
      return absl::FailedPreconditionError(absl::StrCat("job ", id, " has code of ", name,
                                                        ", which may not go to a gist: ", status.message()));
    }
    if (run.has_repository() && !absl::EqualsIgnoreCase(run.repository().full_name(), name))
      return absl::FailedPreconditionError("the two jobs are of different repositories");
    run.mutable_repository()->set_full_name(name);
    return absl::OkStatus();
  }

  absl::Status CheckGistsAllowed(const std::string& name) {
    if (!IsRepositoryName(name))
      return absl::NotFoundError("it is not on GitHub, so it is not known to be public");
    Api api = client_.ForGists(name, {});
    absl::StatusOr<gh::Repository> repository = api.Get<gh::Repository>(api.repository_path());
    if ((!repository.ok() || repository->private_()) && settings_.account.can_post()) {
      api = context_.For(name);
      repository = api.Get<gh::Repository>(api.repository_path());
    }
    WAVEGATE_RETURN_IF_ERROR(repository.status());
    WAVEGATE_ASSIGN_OR_RETURN(const bot::Config config,
                              FetchConfig(api, "refs/heads/" + repository->default_branch()));
    if (AllowsGists(*repository, config)) return absl::OkStatus();
    return absl::PermissionDeniedError(
        config.gists() == bot::Config::NEVER
            ? "its .wavegate.yaml says 'gists: never'"
            : "it is private, and its .wavegate.yaml does not say 'gists: always'");
  }

  const Settings settings_;
  const Quotas quotas_;
  Client client_;
  // Calls are served with or without the lease.
  store::BotLease unheld_;
  const Context context_;
  std::jthread leader_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Bot>> Bot::Create(store::Database& database, const Settings& settings,
                                                 const Quotas& quotas) {
  Settings checked = settings;
  WAVEGATE_RETURN_IF_ERROR(CheckSettings(checked));
  return std::make_unique<DatabaseBot>(database, std::move(checked), quotas);
}

}  // namespace wavegate::github
