#include "server/api/rest/failure.h"

#include "common/base/utf8.h"
#include "common/report/render.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::rest {
namespace {

constexpr char kRetrySeconds[] = "5";

unsigned HttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kUnimplemented:
      return 405;
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
      return 409;
    case absl::StatusCode::kOutOfRange:
      return 413;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

http::Response Failure(const absl::Status& status) {
  v1::ErrorResponse body;
  body.mutable_error()->set_code(HttpStatus(status.code()));
  body.mutable_error()->set_status(absl::StatusCodeToString(status.code()));
  body.mutable_error()->set_message(WithoutInvalidUtf8(std::string(status.message())));
  http::Response response = {body.error().code(), "application/json", report::ToJson(body)};
  if (absl::IsUnauthenticated(status)) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (absl::IsResourceExhausted(status) || absl::IsUnavailable(status)) {
    response.headers.emplace_back("Retry-After", kRetrySeconds);
  }
  return response;
}

}  // namespace wavegate::rest
