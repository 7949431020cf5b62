#include "server/github/bot/context.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/github/parse/config.h"

namespace wavegate::github {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstDelay = 1s;
constexpr std::chrono::milliseconds kLongestDelay = 10min;
constexpr int64_t kMostDoublings = 10;

}  // namespace

absl::Status Context::CheckServed(const std::string& repository) const {
  const auto matches = [&](const std::string& glob) {
    return fnmatch(glob.c_str(), repository.c_str(), FNM_CASEFOLD) == 0;
  };
  if (!settings.repositories.empty()) {
    if (std::ranges::any_of(settings.repositories, matches)) return absl::OkStatus();
    return absl::PermissionDeniedError(repository + " is not among this server's --github-repository");
  }
  if (!settings.account.is_app()) return absl::OkStatus();
  // Anyone can install a public app.
  WAVEGATE_ASSIGN_OR_RETURN(const std::string owner, client.AppOwner(stop));
  if (absl::StartsWithIgnoreCase(repository, owner + "/")) return absl::OkStatus();
  return absl::PermissionDeniedError(repository +
                                     " is not of the app's own account; --github-repository can name others");
}

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsResourceExhausted(status) || absl::IsCancelled(status) ||
         absl::IsAborted(status);
}

std::optional<store::Retry> PlanRetry(const absl::Status& status, int64_t failures, int64_t most_failures) {
  if (!IsTransient(status)) return std::nullopt;
  if (absl::IsResourceExhausted(status)) return store::Retry{RateLimitDelay(status), false};
  if (!absl::IsUnavailable(status)) return store::Retry{0ms, false};
  if (failures >= most_failures) return std::nullopt;
  return store::Retry{std::min(kFirstDelay * (1 << std::min(failures, kMostDoublings)), kLongestDelay), true};
}

std::string PullSubject(const std::string& repository, int pull_request) {
  return absl::StrCat(repository, "#", pull_request);
}

bool HasCheck(const bot::Run& run) {
  return run.purpose() == bot::Run::PULL_REQUEST || run.purpose() == bot::Run::MERGE_GROUP;
}

bot::Post PostFor(const bot::Run& run) {
  bot::Post post;
  post.set_repository(run.repository().full_name());
  post.set_pull_request(run.pull_request());
  return post;
}

absl::StatusOr<gh::Pull> GetPull(const Api& api, int number) {
  WAVEGATE_ASSIGN_OR_RETURN(gh::Pull pull,
                            api.Get<gh::Pull>(absl::StrCat(api.repository_path(), "/pulls/", number)));
  if (IsSha(pull.head().sha()) && IsRepositoryName(pull.base().repo().full_name())) return pull;
  return absl::FailedPreconditionError("GitHub's pull request lacks its head or its repository");
}

absl::StatusOr<bot::Config> FetchConfig(const Api& api, const std::string& ref) {
  std::string text;
  const absl::Status status =
      api.Download(absl::StrCat(api.repository_path(), "/contents/", kConfigPath, "?ref=", UrlEncode(ref)),
                   kRawMedia, kMostConfigBytes, [&](std::string_view bytes) {
                     text += bytes;
                     return absl::OkStatus();
                   });
  if (absl::IsNotFound(status)) return DefaultConfig();
  if (absl::IsOutOfRange(status))
    return absl::InvalidArgumentError(absl::StrCat(kConfigPath, ": ", status.message()));
  WAVEGATE_RETURN_IF_ERROR(status);
  return ParseConfig(text);
}

bool AllowsGists(const gh::Repository& repository, const bot::Config& config) {
  const bool is_public = repository.has_private_() && !repository.private_();
  return config.gists() == bot::Config::ALWAYS || (config.gists() == bot::Config::IF_PUBLIC && is_public);
}

}  // namespace wavegate::github
