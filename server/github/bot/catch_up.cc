// GitHub does not repeat a delivery that failed, but lists those of the last three days.
#include <algorithm>
#include <ctime>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "server/github/bot/steps.h"
#include "server/github/parse/webhook.h"
#include "server/github/tables/mail.h"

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

}  // namespace

absl::Status CatchUp(const Context& context) {
  const bool is_app = context.settings.account.is_app();
  if (is_app) WAVEGATE_RETURN_IF_ERROR(store::AddHook(context.database(), {"/app/hook/deliveries"}));
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<store::Hook> hooks, store::ListHooks(context.database()));
  absl::Status outcome;
  for (const store::Hook& hook : hooks) {
    if (hook.repository.empty() != is_app) continue;
    const absl::Status status = ReadHook(context, hook);
    // Its next delivery adds it again.
    if (absl::IsNotFound(status) && !is_app) outcome.Update(store::RemoveHook(context.database(), hook));
    outcome.Update(status);
  }
  return outcome;
}

}  // namespace wavegate::github
