// GitHub takes no key by which to know a repeated write. So everything that the bot makes carries a marker,
// and is looked for before it is made. Ahead of each write the post is put off until that write must have
// come to an end, so that whoever takes it up after a crash or a timeout sees what became of it.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/base/sleep.h"
#include "server/github/bot/steps.h"
#include "server/github/tables/mail.h"
#include "server/github/wording/check_run.h"
#include "server/github/wording/comment.h"

namespace wavegate::github {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kAnnotationsPerWrite = 50;
// Longer than a post is retried.
constexpr absl::Duration kGistLookBack = absl::Hours(7 * 24);

class Sender {
 public:
  Sender(const Context& context, const store::Letter& letter, Clock::time_point& last_write)
      : context_(context),
        letter_(letter),
        post_(letter.post),
        last_write_(last_write),
        api_(post_.has_gist() ? context.client.ForGists("", context.stop) : context.For(post_.repository())) {
  }

  absl::Status Send() {
    if (post_.has_comment()) return SendComment(post_.comment());
    if (post_.has_review()) return SendReview(post_.review());
    if (post_.has_gist()) return SendGist(post_.gist());
    if (!post_.has_check()) return absl::UnimplementedError("the post is from a newer wavegate");
    return context_.settings.account.is_app() ? SendCheck(post_.check()) : SendStatus(post_.check());
  }

  bool has_written() const { return has_written_; }
  const std::string& gist_url() const { return gist_url_; }
  std::chrono::milliseconds timeout() const {
    return std::chrono::seconds(context_.settings.account.timeout_seconds);
  }

 private:
  template <typename Answer = gh::Ref>
  absl::StatusOr<Answer> Write(const char* method, const std::string& path,
                               const google::protobuf::Message& body) {
    const Clock::time_point turn = last_write_ + 60'000ms / context_.settings.writes_per_minute;
    if (!SleepUnlessStopped(std::chrono::ceil<std::chrono::milliseconds>(turn - Clock::now()), context_.stop))
      return absl::CancelledError("the server is stopping");
    WAVEGATE_RETURN_IF_ERROR(context_.lease.Transact([&](store::Session& sql) {
      store::PostponePost(sql, letter_.number, {2 * timeout(), false});
      return absl::OkStatus();
    }));
    has_written_ = true;
    absl::StatusOr<Answer> answer = api_.Write<Answer>(method, path, body);
    last_write_ = Clock::now();
    return answer;
  }

  std::string PathOf(const char* kind, const char* list) const {
    return absl::StrCat(api_.repository_path(), kind, post_.pull_request(), list);
  }

  // Anyone can write a marker, so the author counts too.
  absl::StatusOr<std::optional<gh::Comment>> FindOwn(const std::string& path,
                                                     const std::string& marker) const {
    WAVEGATE_ASSIGN_OR_RETURN(const std::string login, context_.client.Login(context_.stop));
    const absl::string_view tag =
        absl::StripAsciiWhitespace(marker);  // An edit by hand may change line endings.
    std::optional<gh::Comment> found;
    WAVEGATE_RETURN_IF_ERROR(api_.ForEachPage<gh::Comments>(path, [&](const gh::Comments& page) {
      for (const gh::Comment& comment : page.items()) {
        if (!found && comment.user().login() == login && absl::StartsWith(comment.body(), tag))
          found = comment;
      }
      return !found;
    }));
    return found;
  }

  absl::Status SendComment(const bot::Post::Comment& comment) {
    const std::string list = PathOf("/issues/", "/comments");
    WAVEGATE_ASSIGN_OR_RETURN(const std::optional<gh::Comment> old, FindOwn(list, comment.marker()));
    gh::Comment fresh;
    fresh.set_body(std::string(absl::StripTrailingAsciiWhitespace(comment.marker() + comment.body())));
    if (!old) return comment.may_create() ? Write("POST", list, fresh).status() : absl::OkStatus();
    if (old->body() == fresh.body()) return absl::OkStatus();
    const absl::Status status =
        Write("PATCH", absl::StrCat(api_.repository_path(), "/issues/comments/", old->id()), fresh).status();
    return absl::IsNotFound(status) ? absl::UnavailableError("the comment was deleted meanwhile") : status;
  }

  absl::Status SendReview(const bot::Post::Review& review) {
    const std::string list = PathOf("/pulls/", "/reviews");
    WAVEGATE_ASSIGN_OR_RETURN(const std::optional<gh::Comment> old, FindOwn(list, review.marker()));
    gh::Review fresh = review.review();
    fresh.set_body(review.marker() + fresh.body());
    return old ? absl::OkStatus() : Write("POST", list, fresh).status();
  }

  absl::Status SendGist(const bot::Post::Gist& gist) {
    const std::string since =
        absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now() - kGistLookBack, absl::UTCTimeZone());
    WAVEGATE_RETURN_IF_ERROR(api_.ForEachPage<gh::Gists>("/gists?since=" + since, [&](const gh::Gists& page) {
      for (const gh::Gist& old : page.items()) {
        if (absl::EndsWith(old.description(), gist.marker())) gist_url_ = old.html_url();
      }
      return gist_url_.empty();
    }));
    if (!gist_url_.empty()) return absl::OkStatus();
    gh::Gist fresh = gist.gist();
    fresh.set_description(fresh.description() + " " + gist.marker());
    WAVEGATE_ASSIGN_OR_RETURN(const gh::Gist made, Write<gh::Gist>("POST", "/gists", fresh));
    gist_url_ = made.html_url();
    return gist_url_.empty() ? absl::UnavailableError("GitHub gave the gist no address") : absl::OkStatus();
  }

  // The last one counts, so a repeat does no harm.
  absl::Status SendStatus(const gh::CheckRun& check) {
    if (check.conclusion() == "cancelled") return absl::OkStatus();
    return Write("POST", api_.repository_path() + "/statuses/" + check.head_sha(), StatusOf(check)).status();
  }

  absl::StatusOr<gh::CheckRun> FindCheck(const gh::CheckRun& check) const {
    WAVEGATE_ASSIGN_OR_RETURN(
        const gh::CheckRuns all,
        api_.List<gh::CheckRuns>(absl::StrCat(api_.repository_path(), "/commits/", check.head_sha(),
                                              "/check-runs?filter=all&check_name=", check.name())));
    gh::CheckRun first;
    for (const gh::CheckRun& old : all.check_runs()) {
      if (old.external_id() == check.external_id() && (first.id() == 0 || old.id() < first.id())) first = old;
    }
    return first;
  }

  // Each write appends annotations, so it goes on from those that GitHub has. The last one brings the
  // conclusion.
  absl::Status SendCheck(const gh::CheckRun& check) {
    WAVEGATE_ASSIGN_OR_RETURN(const gh::CheckRun old, FindCheck(check));
    if (old.status() == "completed" || (old.id() == 0 && check.conclusion() == "cancelled"))
      return absl::OkStatus();
    const auto& annotations = check.output().annotations();
    int64_t id = old.id();
    for (int sent = std::max(old.output().annotations_count(), 0);; sent += kAnnotationsPerWrite) {
      gh::CheckRun piece = check;
      piece.mutable_output()->clear_annotations();
      for (int i = sent; i < std::min(annotations.size(), sent + kAnnotationsPerWrite); ++i)
        *piece.mutable_output()->add_annotations() = annotations[i];
      const bool is_last = sent + kAnnotationsPerWrite >= annotations.size();
      if (!is_last) {
        piece.set_status("in_progress");
        piece.clear_conclusion();
      }
      if (id != 0) piece.clear_head_sha();
      const std::string path =
          api_.repository_path() + "/check-runs" + (id == 0 ? "" : absl::StrCat("/", id));
      WAVEGATE_ASSIGN_OR_RETURN(const gh::Ref written, Write(id == 0 ? "POST" : "PATCH", path, piece));
      if (is_last) return absl::OkStatus();
      id = written.id();
    }
  }

  const Context& context_;
  const store::Letter& letter_;
  const bot::Post& post_;
  Clock::time_point& last_write_;
  const Api api_;
  bool has_written_ = false;
  std::string gist_url_;
};

// The verdict does not wait for a gist, so the comment gets its link afterwards.
void LinkGist(store::Session& sql, store::Letter letter, const std::string& url) {
  if (!letter.post.gist().has_comment()) return;
  bot::Post::Comment comment = letter.post.gist().comment();
  comment.mutable_body()->append(GistLine(url));
  *letter.post.mutable_comment() = std::move(comment);
  letter.subject = PullSubject(letter.post.repository(), letter.post.pull_request());
  store::AddPost(sql, letter);
}

}  // namespace

absl::StatusOr<bool> SendPost(const Context& context, Clock::time_point& last_write) {
  std::optional<store::Letter> letter;
  WAVEGATE_RETURN_IF_ERROR(context.lease.Transact([&](store::Session& sql) {
    letter = store::NextPost(sql);
    return absl::OkStatus();
  }));
  if (!letter) return false;
  Sender sender(context, *letter, last_write);
  const absl::Status status = sender.Send();
  std::optional<store::Retry> retry = PlanRetry(status, letter->failures, kMostPostFailures);
  if (retry && sender.has_written() && !absl::IsResourceExhausted(status))
    retry->delay = std::max(retry->delay, sender.timeout());
  if (!status.ok())
    Log(retry ? "github post postponed" : "github post failed",
        {{"subject", letter->subject}, {"error", status}});
  WAVEGATE_RETURN_IF_ERROR(context.lease.Transact([&](store::Session& sql) {
    if (retry) {
      store::PostponePost(sql, letter->number, *retry);
    } else {
      store::Letter last =
          store::SettlePost(sql, letter->number, sender.gist_url(), std::string(status.message()));
      if (status.ok()) LinkGist(sql, std::move(last), sender.gist_url());
    }
    return absl::OkStatus();
  }));
  return true;
}

}  // namespace wavegate::github
