// An HTTP/1.1 server, and the only code that sees Boost.Beast.
//
// One thread does all the input and output, so an idle or slow client costs a socket and no more. Once a
// request's header is in, its handler gets a thread of its own, where it may block and pull the body.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/tls.h"

namespace wavegate::http {

class Request {
 public:
  virtual ~Request() = default;

  // HEAD is handled as GET, whose body the listener leaves out.
  virtual std::string method() const = 0;
  // The path and query, as sent.
  virtual std::string target() const = 0;
  // Empty if absent.
  virtual std::string header(const char* name) const = 0;
  virtual std::optional<uint64_t> content_length() const = 0;

  // The next piece of the body, or nothing at its end. A body that is not read is not asked for.
  virtual absl::StatusOr<std::optional<std::string>> ReadBody() = 0;
  // Sends the next piece of a response whose status is 200. The handler's own response then only says, by
  // its status, whether the body is whole.
  virtual absl::Status SendPiece(const std::string& content_type, const std::string& piece) = 0;
  virtual bool HungUp() = 0;
};

struct Response {
  unsigned status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

using Handler = std::function<Response(Request&)>;

class Listener {
 public:
  // Port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const std::string& host, uint16_t port,
                                                         const TlsIdentity& tls, Handler handler);
  // Gives the requests in hand a few seconds to finish.
  virtual ~Listener() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace wavegate::http
