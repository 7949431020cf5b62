// One HTTP exchange, and the only code that sees libcurl. It follows no redirect. Thread-safe.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace wavegate::github {

using ByteSink = std::function<absl::Status(std::string_view)>;

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  // Each as "Name: value".
  std::vector<std::string> headers;
  std::string body;
  // If set, it takes the body of a response whose status is 200, and `timeout` limits only a stall.
  ByteSink sink;
  std::chrono::seconds timeout;
};

struct HttpResponse {
  // Empty if absent. `name` is in lower case.
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }

  int64_t status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
  // Where a redirect leads, as a whole URL.
  std::string location;
};

// Unavailable if no whole answer came, in which case the server may still have acted.
absl::StatusOr<HttpResponse> Exchange(const HttpRequest& request, const std::stop_token& stop);

// As "https://host:443". Empty unless it is an HTTP or HTTPS URL with no user in it.
std::string OriginOf(const std::string& url);

// For one segment of a path, or a value in a query.
std::string UrlEncode(std::string_view text);

}  // namespace wavegate::github
