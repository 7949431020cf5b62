#include "server/github/api/client.h"

#include <algorithm>
#include <optional>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/log.h"
#include "server/github/api/jwt.h"
#include "server/github/tables/lease.h"

namespace wavegate::github {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr char kDelayPayload[] = "wavegate/delay";
constexpr int kMostRedirects = 5;
constexpr int kMostPages = 1000;
constexpr size_t kLongestMessage = 300;
constexpr seconds kFirstPause = 60s;
// A limit's window is no longer, so a clock that is wrong cannot stop the bot for good.
constexpr seconds kLongestPause = 1h;
constexpr int64_t kMostDoublings = 6;
constexpr auto kTokenMargin = 5min;

std::optional<int64_t> Number(const HttpResponse& response, const std::string& header) {
  int64_t number = 0;
  return absl::SimpleAtoi(response.header(header), &number) ? std::optional(number) : std::nullopt;
}

// By GitHub's own clock, where it gives that.
seconds UntilReset(const HttpResponse& response) {
  absl::Time now;
  if (!absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", response.header("date"), &now, nullptr))
    now = absl::Now();
  const int64_t reset = std::max<int64_t>(Number(response, "x-ratelimit-reset").value_or(0), 0);
  return seconds(reset - absl::ToUnixSeconds(now)) + 1s;
}

std::string MessageOf(const HttpResponse& response) {
  gh::Error error;
  ReadJson(response.body, error).IgnoreError();
  return error.message().size() > kLongestMessage ? "" : error.message();
}

bool IsSpent(const HttpResponse& response) { return Number(response, "x-ratelimit-remaining") == 0; }

bool IsRateLimited(const HttpResponse& response) {
  return response.status == 429 ||
         (response.status == 403 && (IsSpent(response) || Number(response, "retry-after") ||
                                     absl::StrContains(MessageOf(response), "rate limit")));
}

seconds PauseFor(const HttpResponse& response, int64_t strikes) {
  const std::optional<int64_t> told = Number(response, "retry-after");
  const seconds pause = told                ? seconds(*told)
                        : IsSpent(response) ? UntilReset(response)
                                            : kFirstPause * (1 << std::min(strikes, kMostDoublings));
  return std::clamp(pause, 1s, kLongestPause);
}

absl::Status Paused(milliseconds delay) {
  absl::Status status = absl::ResourceExhaustedError(absl::StrCat(
      "GitHub's rate limit holds for another ", std::chrono::ceil<seconds>(delay).count(), " s"));
  const std::string digits = std::to_string(delay.count());
  status.SetPayload(kDelayPayload, absl::Cord(digits));
  return status;
}

absl::Status Refusal(const HttpResponse& response, const std::string& call) {
  const int64_t status = response.status;
  const absl::StatusCode code = status >= 500 || status == 408 || status == 429
                                    ? absl::StatusCode::kUnavailable
                                : status == 401 || status == 403 ? absl::StatusCode::kPermissionDenied
                                : status == 404                  ? absl::StatusCode::kNotFound
                                                                 : absl::StatusCode::kFailedPrecondition;
  const std::string message = MessageOf(response);
  return {code, absl::StrCat("GitHub answered ", status, message.empty() ? "" : " (" + message + ")", " to ",
                             call)};
}

// From a header such as: <URL>; rel="prev", <URL>; rel="next"
std::string NextPage(const HttpResponse& response) {
  const std::string header = response.header("link");
  for (const absl::string_view link : absl::StrSplit(header, '<')) {
    const size_t end = link.find('>');
    if (end != absl::string_view::npos && absl::StrContains(link.substr(end), "rel=\"next\""))
      return std::string(link.substr(0, end));
  }
  return "";
}

}  // namespace

milliseconds RateLimitDelay(const absl::Status& status) {
  int64_t delay = 0;
  const bool is_told =
      absl::SimpleAtoi(std::string(status.GetPayload(kDelayPayload).value_or(absl::Cord())), &delay);
  return is_told ? milliseconds(delay) : kFirstPause;
}

Api Client::ForRepository(const std::string& repository, std::stop_token stop) {
  return {*this, Api::Role::kRepository, repository, std::move(stop)};
}
Api Client::ForApp(std::stop_token stop) { return {*this, Api::Role::kApp, "", std::move(stop)}; }
Api Client::ForGists(const std::string& repository, std::stop_token stop) {
  return {*this, Api::Role::kGists, repository, std::move(stop)};
}

absl::StatusOr<std::string> Client::Login(const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); !login_.empty()) return login_;
  std::string login;
  if (account_.is_app()) {
    WAVEGATE_ASSIGN_OR_RETURN(const gh::App app, ForApp(stop).Get<gh::App>("/app"));
    login = app.slug() + "[bot]";
  } else {
    WAVEGATE_ASSIGN_OR_RETURN(const gh::User user, ForRepository("", stop).Get<gh::User>("/user"));
    login = user.login();
  }
  const std::scoped_lock lock(mutex_);
  return login_ = login;
}

absl::StatusOr<std::string> Client::AppOwner(const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); app_owner_) return *app_owner_;
  WAVEGATE_ASSIGN_OR_RETURN(const gh::App app, ForApp(stop).Get<gh::App>("/app"));
  const std::scoped_lock lock(mutex_);
  return app_owner_.emplace(app.owner().login());
}

absl::StatusOr<std::string> Client::TokenFor(const std::string& repository, const std::stop_token& stop) {
  using Clock = std::chrono::system_clock;
  if (const std::scoped_lock lock(mutex_);
      tokens_.contains(repository) && Clock::now() < tokens_.at(repository).renew_time) {
    return tokens_.at(repository).secret;
  }
  const Api app = ForApp(stop);
  const absl::StatusOr<gh::Ref> installation = app.Get<gh::Ref>("/repos/" + repository + "/installation");
  if (absl::IsNotFound(installation.status()))
    return absl::PermissionDeniedError("the app is not installed on " + repository);
  WAVEGATE_RETURN_IF_ERROR(installation.status());
  WAVEGATE_ASSIGN_OR_RETURN(
      const gh::AccessToken token,
      app.Write<gh::AccessToken>(
          "POST", absl::StrCat("/app/installations/", installation->id(), "/access_tokens"), gh::Ref()));
  const std::scoped_lock lock(mutex_);
  tokens_[repository] = {token.token(), Clock::from_time_t(token.expires_at().seconds()) - kTokenMargin};
  return token.token();
}

void Client::DropToken(const std::string& repository) {
  const std::scoped_lock lock(mutex_);
  tokens_.erase(repository);
}

absl::Status Api::Download(const std::string& path, const char* media_type, uint64_t most_bytes,
                           const ByteSink& sink) const {
  uint64_t size = 0;
  const auto take = [&](std::string_view bytes) {
    size += bytes.size();
    if (size <= most_bytes) return sink(bytes);
    return absl::OutOfRangeError(absl::StrCat("it has more than ", most_bytes, " bytes"));
  };
  return Call({.url = Url(path), .sink = take}, media_type).status();
}

absl::Status Api::FollowPages(const std::string& path,
                              absl::FunctionRef<absl::StatusOr<bool>(const HttpResponse&)> take) const {
  std::string url = Url(path) + (absl::StrContains(path, '?') ? "&" : "?") + "per_page=100";
  for (int page = 0; page < kMostPages; ++page) {
    WAVEGATE_ASSIGN_OR_RETURN(const HttpResponse response, Call({.url = url}, kJsonMedia));
    WAVEGATE_ASSIGN_OR_RETURN(const bool wants_more, take(response));
    url = NextPage(response);
    if (!wants_more || url.empty()) return absl::OkStatus();
    if (!IsOwn(url)) return absl::FailedPreconditionError("the next page of " + path + " is on another host");
  }
  return absl::OutOfRangeError(absl::StrCat(path, " has more than ", kMostPages, " pages"));
}

absl::StatusOr<HttpResponse> Api::Call(HttpRequest request, const char* media_type) const {
  const std::string& base = client_->account_.api_url;
  const std::string path = request.url.substr(request.url.starts_with(base) ? base.size() : 0);
  const std::string call = request.method + " " + path.substr(0, path.find('?'));
  request.timeout = seconds(client_->account_.timeout_seconds);
  bool has_left = false;  // Another host does not get to choose what the token is used for.
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    has_left |= !IsOwn(request.url);
    if (has_left &&
        (request.method != "GET" || !(request.url.starts_with("https:") || base.starts_with("http:"))))
      return absl::FailedPreconditionError(call + " was redirected to another host, or away from HTTPS");
    WAVEGATE_ASSIGN_OR_RETURN(HttpResponse response,
                              has_left ? Exchange(request, stop_) : CallApi(request, media_type));
    if (response.status / 100 == 2) return response;
    if (response.location.empty()) return Refusal(response, call);
    request.url = response.location;
  }
  return absl::FailedPreconditionError(call + " is redirected in a circle");
}

absl::StatusOr<HttpResponse> Api::CallApi(HttpRequest request, const char* media_type) const {
  const std::string credential = CredentialName();
  WAVEGATE_ASSIGN_OR_RETURN(const store::Pause pause, store::GetPause(client_->database_, credential));
  if (pause.left > 0ms) return Paused(pause.left);
  const auto send = [&]() -> absl::StatusOr<HttpResponse> {
    WAVEGATE_ASSIGN_OR_RETURN(const std::string secret, Secret());
    request.headers = {"Authorization: Bearer " + secret, absl::StrCat("Accept: ", media_type),
                       "X-GitHub-Api-Version: 2022-11-28", "Content-Type: application/json", "Expect:"};
    return Exchange(request, stop_);
  };
  WAVEGATE_ASSIGN_OR_RETURN(HttpResponse response, send());
  if (response.status == 401 && role_ == Role::kRepository && client_->account_.is_app()) {
    client_->DropToken(repository_);
    WAVEGATE_ASSIGN_OR_RETURN(response, send());
  }

  const bool is_refused = IsRateLimited(response);
  // Reads go on succeeding while writes are limited, so only a write clears the strikes.
  const bool is_forgiven = pause.strikes > 0 && request.method != "GET" && !is_refused;
  const seconds delay = is_refused || IsSpent(response) ? PauseFor(response, pause.strikes) : 0s;
  if (delay > 0s) Log("github rate limit", {{"credential", credential}, {"seconds", delay.count()}});
  if (delay > 0s || is_forgiven) {
    WAVEGATE_RETURN_IF_ERROR(
        store::SetPause(client_->database_, credential, {delay, is_refused ? pause.strikes + 1 : 0}));
  }
  if (is_refused) return Paused(delay);
  return response;
}

absl::StatusOr<std::string> Api::Secret() const {
  const Account& account = client_->account_;
  if (role_ == Role::kGists) return account.gist_token;
  if (role_ == Role::kApp) return MakeJwt(account.app_id, account.app_key);
  return account.is_app() ? client_->TokenFor(repository_, stop_) : account.token;
}

// An app has one installation, and so one limit, for each owner.
std::string Api::CredentialName() const {
  const Account& account = client_->account_;
  if (role_ == Role::kGists && account.gist_token != account.token) return "gist token";
  if (role_ == Role::kApp) return "app";
  return account.is_app() ? "installation " + repository_.substr(0, repository_.find('/')) : "token";
}

}  // namespace wavegate::github
