#include "server/api/rest/handler.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/report/render.h"
#include "server/api/rest/failure.h"
#include "server/api/rest/openapi.h"
#include "server/api/rest/route.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::rest {
namespace {

using google::protobuf::Message;
using http::Response;

constexpr char kJson[] = "application/json";
constexpr char kText[] = "text/plain; charset=utf-8";

class RestCall final : public server::Call {
 public:
  RestCall(const Route& route, http::Request& request, Parameters parameters)
      : route_(route), request_(request), parameters_(std::move(parameters)) {}

  std::string authorization() const override { return request_.header("Authorization"); }

  absl::StatusOr<bool> Read(Message& message) override {
    const bool first = std::exchange(unread_, false);
    if (route_.TakesFile()) return ReadFile(first, static_cast<v1::UploadBlobRequest&>(message));
    if (!first) return false;
    if (route_.verb == "POST") WAVEGATE_RETURN_IF_ERROR(ReadJson(message));
    WAVEGATE_RETURN_IF_ERROR(SetFields(parameters_, message));
    return true;
  }

  absl::Status Write(const Message& message) override {
    if (route_.GivesFile()) {
      const auto& chunk = static_cast<const v1::Chunk&>(message);
      return request_.SendPiece(chunk.content_type(), chunk.data());
    }
    response_.body = report::ToJson(message);
    if (!route_.method->server_streaming()) return absl::OkStatus();
    // JSON has no raw line break within a string.
    return request_.SendPiece("application/x-ndjson",
                              absl::StrReplaceAll(response_.body, {{"\n", ""}}) + "\n");
  }

  bool HungUp() override { return request_.HungUp(); }

  Response TakeResponse() { return std::move(response_); }

 private:
  // The first message has the size alone, so that a file that is too large is never asked for.
  absl::StatusOr<bool> ReadFile(bool first, v1::UploadBlobRequest& message) {
    message.Clear();
    if (!first) {
      WAVEGATE_ASSIGN_OR_RETURN(std::optional<std::string> piece, request_.ReadBody());
      if (!piece) return false;
      message.set_data(*std::move(piece));
      return true;
    }
    if (absl::StartsWithIgnoreCase(request_.header("Content-Type"), "multipart/")) {
      return absl::InvalidArgumentError(
          "send the file itself as the body, with curl's --data-binary and not -F");
    }
    if (const std::optional<uint64_t> size = request_.content_length()) message.set_size_bytes(*size);
    return true;
  }

  // Whatever the Content-Type: curl calls every body a form unless told otherwise.
  absl::Status ReadJson(Message& message) {
    std::string body;
    for (;;) {
      if (std::max<uint64_t>(body.size(), request_.content_length().value_or(0)) > server::kMaxRequestBytes) {
        return absl::OutOfRangeError(
            absl::StrCat("a JSON body is limited to ", server::kMaxRequestBytes, " bytes"));
      }
      WAVEGATE_ASSIGN_OR_RETURN(const std::optional<std::string> piece, request_.ReadBody());
      if (!piece) break;
      body += *piece;
    }
    body = WithoutByteOrderMark(body);
    if (body.empty()) return absl::OkStatus();
    const auto status = google::protobuf::util::JsonStringToMessage(body, &message);
    if (status.ok()) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("the body is not a ", message.GetDescriptor()->name(),
                                                   " in UTF-8 JSON: ", std::string(status.message())));
  }

  const Route& route_;
  http::Request& request_;
  const Parameters parameters_;
  bool unread_ = true;
  Response response_ = {200, kJson};
};

// These tell nothing of any job, so they need no token.
std::optional<Response> HandleOpenPage(service::Service& service, const std::string& name) {
  if (name == "healthz") return Response{200, kText, "ok\n"};
  if (name == "metrics") return Response{200, "text/plain; version=0.0.4", service.RenderMetrics()};
  if (name == "openapi.json") return Response{200, kJson, DescribeApi()};
  if (name != "readyz") return std::nullopt;
  if (service.Ready()) return Response{200, kText, "ok\n"};
  return Failure(absl::UnavailableError("the server is stopping or cannot reach its database"));
}

}  // namespace

Response Handle(service::Service& service, http::Request& request) {
  const absl::StatusOr<Target> target = ParseTarget(request.target());
  if (!target.ok()) return Failure(target.status());
  if (request.method() == "GET" && target->segments.size() == 1) {
    if (std::optional<Response> page = HandleOpenPage(service, target->segments[0])) return *std::move(page);
  }
  std::vector<std::string> allowed;
  for (const Route& route : Routes()) {
    std::optional<Parameters> parameters = route.Match(*target);
    if (!parameters) continue;
    if (request.method() == route.verb) {
      RestCall call(route, request, *std::move(parameters));
      const absl::Status status = service.Invoke(route.method, call);
      return status.ok() ? call.TakeResponse() : Failure(status);
    }
    allowed.push_back(route.verb);
  }
  if (allowed.empty()) return Failure(absl::NotFoundError("no such route; /openapi.json lists them"));
  Response response = Failure(absl::UnimplementedError("this route takes " + absl::StrJoin(allowed, " or ")));
  response.headers.emplace_back("Allow", absl::StrJoin(allowed, ", "));
  return response;
}

}  // namespace wavegate::rest
