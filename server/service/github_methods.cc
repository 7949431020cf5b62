#include "server/github/bot/bot.h"
#include "server/github/tables/mail.h"
#include "server/service/long_poll.h"
#include "wavegate/v1/github.pb.h"

namespace wavegate::service {
namespace {

constexpr std::chrono::milliseconds kGistInterval(400);

absl::StatusOr<v1::Attachment> AttachJob(Context& context, const v1::AttachJobRequest& request) {
  v1::Attachment attachment;
  WAVEGATE_ASSIGN_OR_RETURN(*attachment.mutable_url(), context.backend.bot.Attach(request, context.caller));
  return attachment;
}

absl::StatusOr<v1::Publication> PublishJob(Context& context, const v1::PublishJobRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::string key, context.backend.bot.Publish(request));
  v1::Publication publication;
  const auto look = [&](store::Session& sql) -> absl::StatusOr<bool> {
    const store::GistOutcome gist = store::FindGist(sql, key).value_or(store::GistOutcome());
    if (!gist.error.empty()) return absl::FailedPreconditionError("the gist was not made: " + gist.error);
    publication.set_url(gist.url);
    return !gist.url.empty();
  };
  WAVEGATE_RETURN_IF_ERROR(LongPoll(context, key, DeadlineIn(request.wait_seconds()), kGistInterval,
                                    [&] { return context.backend.database.Transact<bool>(look); }));
  return publication;
}

}  // namespace

void AddGitHubMethods(MethodTable& table) {
  table.Add(AttachJob);
  table.Add(PublishJob);
}

}  // namespace wavegate::service
