#include "server/github/bot/webhook_route.h"

#include <algorithm>
#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "server/github/parse/config.h"
#include "server/github/parse/webhook.h"
#include "server/github/tables/mail.h"

namespace wavegate::github {
namespace {

// GitHub sends none that is larger.
constexpr uint64_t kMostBodyBytes = 25 << 20;
// A signature can be checked only once the body is in, so strangers could otherwise fill the memory.
constexpr uint64_t kMostUnverifiedBytes = 8 * kMostBodyBytes;

http::Response Answer(unsigned status, absl::string_view text) {
  return {
      status, "text/plain; charset=utf-8", absl::StrCat(text, "\n"), {{"X-Content-Type-Options", "nosniff"}}};
}

absl::StatusOr<std::string> ReadBody(http::Request& request) {
  static std::atomic<uint64_t> unverified_bytes = 0;
  std::string body;
  const absl::Cleanup release = [&] { unverified_bytes -= body.size(); };
  while (std::max<uint64_t>(body.size(), request.content_length().value_or(0)) <= kMostBodyBytes) {
    WAVEGATE_ASSIGN_OR_RETURN(const std::optional<std::string> piece, request.ReadBody());
    if (!piece) return std::string(body);
    body += *piece;
    unverified_bytes += piece->size();
    if (unverified_bytes > kMostUnverifiedBytes)
      return absl::UnavailableError("too many large deliveries are arriving at once");
  }
  return absl::OutOfRangeError(absl::StrCat("a delivery is limited to ", kMostBodyBytes, " bytes"));
}

// A bot with a token learns from their deliveries which hooks there are to catch up on.
absl::Status NoteHook(const Context& context, const http::Request& request, const std::string& repository) {
  uint64_t id = 0;
  if (context.settings.account.is_app() || repository.empty() || !context.CheckServed(repository).ok() ||
      !absl::SimpleAtoi(request.header("X-GitHub-Hook-ID"), &id)) {
    return absl::OkStatus();
  }
  const std::string holder = request.header("X-GitHub-Hook-Installation-Target-Type") == "organization"
                                 ? "/orgs/" + repository.substr(0, repository.find('/'))
                                 : "/repos/" + repository;
  return store::AddHook(context.database(), {absl::StrCat(holder, "/hooks/", id, "/deliveries"), repository});
}

}  // namespace

http::Response ReceiveDelivery(const Context& context, http::Request& request) {
  const std::string& secret = context.settings.webhook_secret;
  if (secret.empty()) return Answer(404, "this server was started without --github-webhook-secret-file");
  if (request.method() != "POST") {
    http::Response response = Answer(405, "GitHub's webhooks are posted here");
    response.headers.emplace_back("Allow", "POST");
    return response;
  }
  const std::string signature = request.header("X-Hub-Signature-256");
  if (signature.empty()) return Answer(401, "the delivery is not signed; give the webhook its secret");
  const absl::StatusOr<std::string> body = ReadBody(request);
  if (!body.ok()) return Answer(absl::IsOutOfRange(body.status()) ? 413 : 503, body.status().message());
  if (!IsSigned(*body, signature, secret)) {
    Log("github delivery refused", {{"error", "its signature is wrong"}});
    return Answer(401, "the signature is wrong; the webhook and the server need the same secret");
  }

  const std::string id = request.header("X-GitHub-Delivery");
  if (!IsPlainName(id)) return Answer(400, "X-GitHub-Delivery is missing or malformed");
  const absl::StatusOr<bot::Event> event = ParseWebhook(request.header("X-GitHub-Event"), *body);
  if (!event.ok()) return Answer(400, event.status().message());
  const absl::StatusOr<bool> is_new = context.database().Transact<bool>(
      [&](store::Session& sql) { return store::AddDelivery(sql, id, *event); });
  if (!is_new.ok() || !NoteHook(context, request, event->repository()).ok())
    return Answer(503, "the server cannot use its database, and will catch up");
  return *is_new ? Answer(202, "stored") : Answer(200, "stored already");
}

}  // namespace wavegate::github
