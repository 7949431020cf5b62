#include "server/dashboard/handler.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/crypto.h"
#include "server/api/rest/failure.h"
#include "server/dashboard/assets.h"
#include "server/store/sessions.h"

namespace wavegate::dashboard {
namespace {

using http::Request;
using http::Response;

// The first segment of each page's path.
constexpr std::array<absl::string_view, 5> kSections = {"", "hazards", "kernels", "jobs", "verify"};

// Trusted Types make the browser refuse any string as markup, so a script cannot forget to escape one.
constexpr char kPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

// Another origin can send a header of its own only after a preflight, which the server never grants.
constexpr char kOwnScriptHeader[] = "Wavegate-Dashboard";

constexpr size_t kNameDigits = 8;

bool IsForged(const Request& request) {
  const std::string site = request.header("Sec-Fetch-Site");
  return request.header(kOwnScriptHeader).empty() || !(site.empty() || site == "same-origin");
}

Response RefuseForged() {
  return rest::Failure(absl::PermissionDeniedError("only the dashboard's own pages may use its session"));
}

// Browsers share cookies between ports, so two servers on one machine need different names.
std::string CookieName(const Request& request) {
  return "wavegate-" + Sha256::Of(request.header("Host")).substr(0, kNameDigits);
}

std::string FindSession(const Request& request) {
  const std::string start = CookieName(request) + "=";
  const std::string cookies = request.header("Cookie");
  for (absl::string_view cookie : absl::StrSplit(cookies, ';')) {
    cookie = absl::StripAsciiWhitespace(cookie);
    if (absl::ConsumePrefix(&cookie, start)) return std::string(cookie);
  }
  return "";
}

// The origin tells of TLS even where a proxy ends it.
Response SetCookie(const Request& request, const std::string& session, std::chrono::seconds life) {
  const std::string cookie = absl::StrCat(CookieName(request), "=", session,
                                          "; Path=/; HttpOnly; SameSite=Strict; Max-Age=", life.count(),
                                          request.header("Origin").starts_with("https:") ? "; Secure" : "");
  return {200, "application/json", "{}\n", {{"Set-Cookie", cookie}, {"Cache-Control", "no-store"}}};
}

// POST signs in with the bearer token or sign-in code, and DELETE signs out.
Response HandleSession(store::Database& database, const Request& request) {
  if (IsForged(request)) return RefuseForged();
  const auto fail = [](const absl::Status& status) {
    return rest::Failure(absl::IsUnauthenticated(status)
                             ? status
                             : absl::UnavailableError("the server cannot use its database; try again"));
  };
  if (request.method() == "DELETE") {
    const absl::Status status = store::EndSession(database, FindSession(request));
    return status.ok() ? SetCookie(request, "", {}) : fail(status);
  }
  const std::string secret(absl::StripPrefix(request.header("Authorization"), "Bearer "));
  const absl::StatusOr<std::string> session = store::StartSession(database, secret);
  return session.ok() ? SetCookie(request, *session, store::kSessionLife) : fail(session.status());
}

Response Serve(const Asset& asset) {
  return {200,
          asset.content_type,
          asset.text,
          {{"Content-Security-Policy", kPolicy},
           {"Referrer-Policy", "same-origin"},
           {"Cache-Control", "no-cache"}}};
}

// A request whose session is its bearer token.
class SignedInRequest final : public Request {
 public:
  SignedInRequest(Request& request, std::string session) : request_(request), session_(std::move(session)) {}

  std::string header(const char* name) const override {
    return std::string_view(name) == "Authorization" ? "Bearer " + session_ : request_.header(name);
  }
  std::string method() const override { return request_.method(); }
  std::string target() const override { return request_.target(); }
  std::optional<uint64_t> content_length() const override { return request_.content_length(); }
  absl::StatusOr<std::optional<std::string>> ReadBody() override { return request_.ReadBody(); }
  absl::Status SendPiece(const std::string& content_type, const std::string& piece) override {
    return request_.SendPiece(content_type, piece);
  }
  bool HungUp() override { return request_.HungUp(); }

 private:
  Request& request_;
  const std::string session_;
};

Response CallApi(Request& request, const http::Handler& api) {
  const std::string session = FindSession(request);
  if (session.empty() || !request.header("Authorization").empty()) return api(request);
  if (request.method() != "GET" && IsForged(request)) return RefuseForged();
  SignedInRequest signed_in(request, session);
  Response response = api(signed_in);
  response.headers.emplace_back("Cache-Control", "no-store");
  // A session that has ended would otherwise keep the browser from reading anonymously.
  if (response.status == 401) response.headers.push_back(SetCookie(request, "", {}).headers.front());
  return response;
}

}  // namespace

Response Handle(store::Database& database, Request& request, const http::Handler& api) {
  const std::string target = request.target();
  const std::string path = target.substr(0, target.find('?'));
  const std::string method = request.method();
  if (path == "/session" && (method == "POST" || method == "DELETE")) return HandleSession(database, request);
  if (method == "GET") {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StripPrefix(path, "/"), absl::MaxSplits('/', 1));
    if (std::ranges::count(kSections, parts.first) > 0) return Serve(*FindAsset("index.html"));
    if (const Asset* asset = FindAsset(parts.second); asset != nullptr && parts.first == "assets")
      return Serve(*asset);
  }
  return CallApi(request, api);
}

}  // namespace wavegate::dashboard
