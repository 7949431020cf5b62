// GitHub does not repeat a delivery that failed, but lists those of the last three days. It shows that list
// only to the admins of a repository or the owners of an organisation, so a bot with a lesser token looks at
// the pull requests and the default branch instead.
#include <algorithm>
#include <ctime>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "server/github/bot/steps.h"
#include "server/github/parse/webhook.h"
#include "server/github/tables/mail.h"
#include "server/github/tables/runs.h"

namespace wavegate::github {
namespace {

// For clocks that differ, and deliveries that are listed late.
constexpr int64_t kOverlapSeconds = 600;

absl::Status Recover(const Context& context, const Api& api, const std::string& path,
                     const gh::Delivery& listed) {
  WAVEGATE_ASSIGN_OR_RETURN(const bool is_known, context.database().Transact<bool>([&](store::Session& sql) {
    return store::HasDelivery(sql, listed.guid());
  }));
  if (is_known) return absl::OkStatus();
  const absl::StatusOr<gh::Delivery> whole = api.Get<gh::Delivery>(absl::StrCat(path, "/", listed.id()));
  if (absl::IsNotFound(whole.status())) return absl::OkStatus();
  WAVEGATE_RETURN_IF_ERROR(whole.status());
  const bot::Event event = ReadEvent(listed.event(), whole->request().payload()).value_or(bot::Event());
  Log("github delivery recovered", {{"delivery", listed.guid()}});
  return context.database().Transact([&](store::Session& sql) {
    store::AddDelivery(sql, listed.guid(), event);
    return absl::OkStatus();
  });
}

absl::Status ReadHook(const Context& context, store::Hook hook) {
  const Api api =
      hook.repository.empty() ? context.client.ForApp(context.stop) : context.For(hook.repository);
  const int64_t since = std::exchange(hook.read_time, std::time(nullptr)) - kOverlapSeconds;
  std::vector<gh::Delivery> recent;
  WAVEGATE_RETURN_IF_ERROR(api.ForEachPage<gh::Deliveries>(hook.path, [&](const gh::Deliveries& page) {
    for (const gh::Delivery& delivery : page.items()) {
      if (delivery.delivered_at().seconds() < since) return false;
      if (MayMatter(delivery.event(), delivery.action())) recent.push_back(delivery);
    }
    return true;
  }));
  // The oldest first. One that cannot be read holds up no other.
  absl::Status status;
  std::ranges::reverse(recent);
  for (const gh::Delivery& delivery : recent) status.Update(Recover(context, api, hook.path, delivery));
  return status.ok() ? store::SetReadTime(context.database(), hook) : status;
}

absl::Status AddEvent(const Context& context, const std::string& id, const bot::Event& event) {
  return context.database().Transact([&](store::Session& sql) {
    const std::vector<bot::Run> runs = store::CurrentRunsAt(sql, event.repository(), event.commit());
    if (event.kind() != bot::Event::PUSHED ||
        std::ranges::count(runs, bot::Run::FILE_HISTORY, &bot::Run::purpose) == 0)
      store::AddDelivery(sql, id, event);
    return absl::OkStatus();
  });
}

// Makes the events that have been missed since then, as far as the repository's state shows them.
absl::Status Survey(const Context& context, const std::string& name, int64_t since) {
  const Api api = context.For(name);
  WAVEGATE_ASSIGN_OR_RETURN(const gh::Repository repository, api.Get<gh::Repository>(api.repository_path()));
  gh::Pulls updated;
  WAVEGATE_RETURN_IF_ERROR(api.ForEachPage<gh::Pulls>(
      api.repository_path() + "/pulls?state=all&sort=updated&direction=desc", [&](const gh::Pulls& page) {
        for (const gh::Pull& pull : page.items()) {
          if (pull.updated_at().seconds() < since) return false;
          *updated.add_items() = pull;
        }
        return true;
      }));
  bot::Event event;
  event.set_repository(name);
  for (const gh::Pull& pull : updated.items()) {
    event.set_kind(pull.state() == "open" ? bot::Event::PULL_CHANGED : bot::Event::PULL_CLOSED);
    event.set_pull_request(pull.number());
    event.set_commit(pull.head().sha());
    WAVEGATE_RETURN_IF_ERROR(AddEvent(context,
                                      absl::StrCat("survey ", PullSubject(name, pull.number()), " ",
                                                   event.commit(), " ", pull.updated_at().seconds()),
                                      event));
  }
  WAVEGATE_ASSIGN_OR_RETURN(
      const gh::Branch branch,
      api.Get<gh::Branch>(api.repository_path() + "/branches/" + UrlEncode(repository.default_branch())));
  if (!IsSha(branch.commit().sha()))
    return absl::NotFoundError("GitHub names no commit for the default branch");
  event.set_kind(bot::Event::PUSHED);
  event.set_commit(branch.commit().sha());
  event.set_branch(repository.default_branch());
  return AddEvent(context, absl::StrCat("survey ", name, "@", event.commit()), event);
}

// GitHub answers 404 both for a hook that is gone and to whoever may not read it.
absl::Status HandleRefusal(const Context& context, store::Hook hook, const absl::Status& refusal) {
  const bool is_of_organization = hook.path.starts_with("/orgs/");
  const Api api = context.For(hook.repository);
  const absl::StatusOr<gh::Repository> repository = api.Get<gh::Repository>(api.repository_path());
  if (absl::IsNotFound(repository.status()) || (repository.ok() && repository->permissions().admin() &&
                                                absl::IsNotFound(refusal) && !is_of_organization)) {
    // Its next delivery adds it again.
    Log("github webhook is gone", {{"hook", hook.path}});
    return store::RemoveHook(context.database(), hook);
  }
  Log("github catch-up is partial", {{"error", refusal},
                                     {"message",
                                      "a missed !verify or merge group is not recovered, since only an admin "
                                      "may list a webhook's deliveries"}});
  std::vector<std::string> names = {hook.repository};
  if (is_of_organization) {
    WAVEGATE_ASSIGN_OR_RETURN(
        names, context.database().Transact<std::vector<std::string>>(store::KnownRepositories));
    std::erase_if(names, [&](const std::string& name) {
      return !name.starts_with(hook.repository.substr(0, hook.repository.find('/') + 1));
    });
  }
  const int64_t since = std::exchange(hook.read_time, std::time(nullptr)) - kOverlapSeconds;
  absl::Status status;
  for (const std::string& name : names) {
    const absl::Status surveyed =
        context.CheckServed(name).ok() ? Survey(context, name, since) : absl::OkStatus();
    if (!absl::IsNotFound(surveyed)) status.Update(surveyed);
  }
  return status.ok() ? store::SetReadTime(context.database(), hook) : status;
}

}  // namespace

absl::Status CatchUp(const Context& context) {
  const bool is_app = context.settings.account.is_app();
  if (is_app) WAVEGATE_RETURN_IF_ERROR(store::AddHook(context.database(), {"/app/hook/deliveries"}));
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<store::Hook> hooks, store::ListHooks(context.database()));
  absl::Status outcome;
  for (const store::Hook& hook : hooks) {
    if (hook.repository.empty() != is_app) continue;
    const absl::Status status = ReadHook(context, hook);
    const bool is_refused = !is_app && (absl::IsNotFound(status) || absl::IsPermissionDenied(status));
    outcome.Update(is_refused ? HandleRefusal(context, hook, status) : status);
  }
  return outcome;
}

}  // namespace wavegate::github
