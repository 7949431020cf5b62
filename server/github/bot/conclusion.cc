#include "server/github/bot/conclusion.h"

#include <algorithm>
#include <ctime>
#include <limits>

#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "server/github/bot/assessment.h"
#include "server/github/bot/checks.h"
#include "server/github/tables/mail.h"
#include "server/github/wording/check_run.h"
#include "server/github/wording/comment.h"
#include "server/github/wording/gist.h"
#include "server/github/wording/suggestions.h"

namespace wavegate::github {
namespace {

constexpr size_t kMarkerDigits = 24;

void SetGist(gh::Gist gist, const std::string& key, bool is_listed, Conclusion& conclusion) {
  gist.set_public_(is_listed);
  conclusion.gist_key = key;
  conclusion.gist.emplace().set_marker("[" + Sha256::Of(key).substr(0, kMarkerDigits) + "]");
  *conclusion.gist->mutable_gist() = std::move(gist);
}

absl::StatusOr<Conclusion> Publish(const Context& context, const std::string& subject, const bot::Run& run) {
  const bot::Part& part = run.parts(0);
  WAVEGATE_ASSIGN_OR_RETURN(const auto assessment, Assessment::Load(context.database(), run, part));
  WAVEGATE_ASSIGN_OR_RETURN(const PartResult result, assessment->Result());
  gh::Gist gist = part.before().id().empty() ? EvidenceOf(assessment->after(), result) : EvidenceOf({result});
  gist.set_description("wavegate: evidence of job " + part.after().id());
  Conclusion conclusion;
  SetGist(std::move(gist), subject, run.listed(), conclusion);
  return conclusion;
}

absl::StatusOr<Outcome> Weigh(const Context& context, const bot::Run& run) {
  Outcome outcome = {.run = run, .service_url = context.settings.public_url};
  for (const bot::Part& part : run.parts()) {
    const auto assessment = Assessment::Load(context.database(), run, part);
    if (absl::IsFailedPrecondition(assessment.status())) {
      outcome.run.add_problems(absl::StrCat(part.title(), ": ", assessment.status().message()));
      continue;
    }
    WAVEGATE_RETURN_IF_ERROR(assessment.status());
    WAVEGATE_ASSIGN_OR_RETURN(outcome.parts.emplace_back(), (*assessment)->Result());
    if (part.is_submitted() && (*assessment)->after().summary().kernels() == 0)
      outcome.run.add_problems(part.title() + " holds no kernel to check");
  }
  return outcome;
}

absl::StatusOr<std::optional<bot::Post::Review>> Suggest(const Context& context, const Outcome& outcome) {
  std::vector<FileFix> fixes;
  for (const PartResult& part : outcome.parts)
    fixes.insert(fixes.end(), part.fixes.begin(), part.fixes.end());
  if (fixes.empty()) return std::nullopt;
  const Api api = context.For(outcome.run.repository().full_name());
  gh::PullFiles files;
  absl::Status status = api.ForEachPage<gh::PullFiles>(
      absl::StrCat(api.repository_path(), "/pulls/", outcome.run.pull_request(), "/files"),
      [&](const gh::PullFiles& page) {
        for (const gh::PullFiles::File& file : page.items()) {
          if (std::ranges::count(fixes, file.filename(), &FileFix::path) > 0) *files.add_items() = file;
        }
        return files.items_size() < std::ssize(fixes);
      });
  // GitHub answers 5xx for a diff that is too large, and the comment has the fix in any case.
  if (absl::IsResourceExhausted(status) || absl::IsCancelled(status)) return status;
  std::optional<gh::Review> review = SuggestFixes(fixes, files, outcome.run.commit());
  if (!review) return std::nullopt;
  bot::Post::Review post;
  // A later commit that leaves the files alone does not get the same suggestion again.
  Sha256 digest;
  for (const FileFix& fix : fixes) digest.Update(fix.path + Sha256::Of(fix.original));
  for (const gh::Review::Comment& comment : review->comments()) digest.Update(comment.body());
  post.set_marker(Marker("fix " + digest.Finish().substr(0, kMarkerDigits)));
  *post.mutable_review() = *std::move(review);
  return post;
}

// Has the run done again once the first of the things that it waits for is overdue.
void SetAlarm(store::Session& sql, const bot::Run& run) {
  int64_t first = std::numeric_limits<int64_t>::max();
  for (const std::string& awaited : run.awaited()) {
    if (run.deadlines().contains(awaited)) first = std::min(first, run.deadlines().at(awaited));
  }
  if (first == std::numeric_limits<int64_t>::max()) return;
  bot::Event event;
  event.set_kind(bot::Event::WAIT_ENDED);
  event.set_repository(run.repository().full_name());
  event.set_commit(run.commit());
  event.set_run(run.id());
  store::AddDelivery(sql, "wait " + run.id(), event, std::chrono::seconds(first - std::time(nullptr)));
}

bool HasEvidence(const Outcome& outcome) {
  return std::ranges::any_of(outcome.parts, [](const PartResult& part) { return !part.listings.empty(); });
}

}  // namespace

absl::StatusOr<Conclusion> Conclude(const Context& context, const std::string& subject, const bot::Run& run) {
  if (run.purpose() == bot::Run::PUBLICATION) return Publish(context, subject, run);
  WAVEGATE_ASSIGN_OR_RETURN(const Outcome outcome, Weigh(context, run));
  Conclusion conclusion;
  if (run.purpose() == bot::Run::MERGE_GROUP) {
    conclusion.check = FinalCheck(outcome, DescribeOutcome(outcome));
    return conclusion;
  }
  bot::Post::Comment& comment = conclusion.comment.emplace();
  comment.set_marker(Marker("verdict"));
  comment.set_body(DescribeOutcome(outcome));
  comment.set_may_create(HasEvidence(outcome) || StandingOf(outcome) >= Standing::kInconclusive ||
                         !run.requester().empty());
  conclusion.check = FinalCheck(outcome, comment.body());
  WAVEGATE_ASSIGN_OR_RETURN(conclusion.review, Suggest(context, outcome));
  if (HasEvidence(outcome) && !context.settings.account.gist_token.empty() &&
      AllowsGists(run.repository(), run.config())) {
    gh::Gist gist = EvidenceOf(outcome.parts);
    gist.set_description("wavegate: evidence for " + subject);
    const std::string key = "gist " + DigestOf(gist);
    SetGist(std::move(gist), key, /*is_listed=*/false, conclusion);
  }
  return conclusion;
}

void Conclusion::Queue(store::Session& sql, const std::string& subject, const bot::Run& run) const {
  // A check is its run's own, so it is concluded even if that is superseded meanwhile.
  if (check) ConcludeCheck(sql, run, *check);
  if (check && check->conclusion().empty()) SetAlarm(sql, run);
  store::Letter letter = {.subject = subject, .run = run.id(), .post = PostFor(run)};
  std::string gist_url;
  if (gist) {
    *letter.post.mutable_gist() = *gist;
    if (comment) *letter.post.mutable_gist()->mutable_comment() = *comment;
    gist_url = store::AddGist(sql, gist_key, letter);
  }
  if (comment) {
    *letter.post.mutable_comment() = *comment;
    letter.post.mutable_comment()->mutable_body()->append(GistLine(gist_url));
    store::AddPost(sql, letter);
  }
  if (review) {
    *letter.post.mutable_review() = *review;
    store::AddPost(sql, letter);
  }
}

}  // namespace wavegate::github
