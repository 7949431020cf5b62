// GitHub's REST API: credentials, redirects, pages and rate limits. Thread-safe.
//
//   const Api api = client.ForRepository("owner/name", stop);
//   absl::StatusOr<gh::Pull> pull = api.Get<gh::Pull>(api.repository_path() + "/pulls/7");
//
// It repeats nothing but a call whose token has expired. A failure's code says what to do:
//   Unavailable        no answer, or a 5xx: try later. A write may have been carried out.
//   ResourceExhausted  a rate limit: try after RateLimitDelay. Until then calls fail without being sent.
//   Cancelled          the stop was requested. A write may have been carried out.
//   any other          GitHub refused, and would again.
// A token goes to the API's own origin and nowhere else.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "common/base/status_macros.h"
#include "server/github/api/account.h"
#include "server/github/api/transport.h"
#include "server/github/parse/json.h"
#include "server/store/database.h"

namespace wavegate::github {

inline constexpr char kJsonMedia[] = "application/vnd.github+json";
inline constexpr char kRawMedia[] = "application/vnd.github.raw+json";

std::chrono::milliseconds RateLimitDelay(const absl::Status& status);

class Api;

class Client {
 public:
  Client(Account account, store::Database& database) : account_(std::move(account)), database_(database) {}

  const Account& account() const { return account_; }

  // `repository` has passed IsRepositoryName.
  Api ForRepository(const std::string& repository, std::stop_token stop);
  Api ForApp(std::stop_token stop);
  Api ForGists(const std::string& repository, std::stop_token stop);

  // The login under which the bot's comments appear.
  absl::StatusOr<std::string> Login(const std::stop_token& stop);
  // The account that owns the app. Empty if that is an enterprise, which has no repositories of its own.
  absl::StatusOr<std::string> AppOwner(const std::stop_token& stop);

 private:
  friend class Api;

  struct InstallationToken {
    std::string secret;
    std::chrono::system_clock::time_point renew_time;
  };

  absl::StatusOr<std::string> TokenFor(const std::string& repository, const std::stop_token& stop);
  void DropToken(const std::string& repository);

  const Account account_;
  store::Database& database_;
  std::mutex mutex_;
  std::map<std::string, InstallationToken> tokens_;
  std::string login_;
  std::optional<std::string> app_owner_;
};

// Calls under one credential. Paths start with a slash, and are encoded already.
class Api {
 public:
  const std::string& repository() const { return repository_; }
  std::string repository_path() const { return "/repos/" + repository_; }

  template <typename Answer>
  absl::StatusOr<Answer> Get(const std::string& path) const {
    return Read<Answer>(Call({.url = Url(path)}, kJsonMedia));
  }

  template <typename Answer>
  absl::StatusOr<Answer> Write(const std::string& method, const std::string& path,
                               const google::protobuf::Message& body) const {
    return Read<Answer>(Call({.method = method, .url = Url(path), .body = WriteJson(body)}, kJsonMedia));
  }

  // Passes each page to `take`, until that returns false.
  template <typename Page>
  absl::Status ForEachPage(const std::string& path, absl::FunctionRef<bool(const Page&)> take) const {
    return FollowPages(path, [&](const HttpResponse& response) -> absl::StatusOr<bool> {
      WAVEGATE_ASSIGN_OR_RETURN(const Page page, Read<Page>(response));
      return take(page);
    });
  }

  // The pages merged into one.
  template <typename Page>
  absl::StatusOr<Page> List(const std::string& path) const {
    Page all;
    WAVEGATE_RETURN_IF_ERROR(ForEachPage<Page>(path, [&](const Page& page) {
      all.MergeFrom(page);
      return true;
    }));
    return all;
  }

  // OutOfRange past `most_bytes`.
  absl::Status Download(const std::string& path, const char* media_type, uint64_t most_bytes,
                        const ByteSink& sink) const;

 private:
  friend class Client;
  enum class Role : uint8_t { kApp, kRepository, kGists };

  Api(Client& client, Role role, std::string repository, std::stop_token stop)
      : client_(&client), role_(role), repository_(std::move(repository)), stop_(std::move(stop)) {}

  template <typename Answer>
  static absl::StatusOr<Answer> Read(const absl::StatusOr<HttpResponse>& response) {
    if (!response.ok()) return response.status();
    Answer answer;
    // A proxy's page in place of the answer, say.
    if (const absl::Status read = ReadJson(response->body, answer); !read.ok())
      return absl::UnavailableError(read.message());
    return answer;
  }

  std::string Url(const std::string& path) const { return client_->account_.api_url + path; }
  bool IsOwn(const std::string& url) const { return OriginOf(url) == OriginOf(client_->account_.api_url); }
  absl::Status FollowPages(const std::string& path,
                           absl::FunctionRef<absl::StatusOr<bool>(const HttpResponse&)> take) const;
  absl::StatusOr<HttpResponse> Call(HttpRequest request, const char* media_type) const;
  absl::StatusOr<HttpResponse> CallApi(HttpRequest request, const char* media_type) const;
  absl::StatusOr<std::string> Secret() const;
  std::string CredentialName() const;

  Client* client_;
  Role role_;
  std::string repository_;
  std::stop_token stop_;
};

}  // namespace wavegate::github
