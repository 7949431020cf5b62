#include "server/api/http/listener.h"

#include <poll.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <future>
#include <limits>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace wavegate::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;

constexpr uint32_t kMaxHeaderBytes = 16 << 10;
constexpr size_t kPieceBytes = 64 << 10;
constexpr unsigned kHttp11 = 11;
// To send a whole header, or to make any progress with a body.
constexpr std::chrono::seconds kPatience(60);
constexpr std::chrono::seconds kLinger(2);
constexpr std::chrono::seconds kGracePeriod(5);

auto Into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

// A socket, with or without TLS, that is cut when its time is up.
class Transport {
 public:
  Transport(tcp::socket socket, asio::ssl::context* tls)
      : socket_(std::move(socket)), timer_(socket_.get_executor()) {
    if (tls != nullptr) tls_.emplace(socket_, *tls);
  }

  asio::any_io_executor executor() { return socket_.get_executor(); }
  int descriptor() { return socket_.native_handle(); }

  void CutAfter(std::chrono::seconds time) {
    timer_.expires_after(time);
    timer_.async_wait([this, alive = std::weak_ptr(alive_)](error_code cancelled) {
      if (!cancelled && !alive.expired()) shutdown(descriptor(), SHUT_RDWR);
    });
  }
  void StopClock() { timer_.cancel(); }

  awaitable<error_code> Greet() {
    error_code error;
    CutAfter(kPatience);
    if (tls_) co_await tls_->async_handshake(asio::ssl::stream_base::server, Into(error));
    co_return error;
  }

  awaitable<error_code> Receive(boost::beast::flat_buffer& buffer, size_t most) {
    error_code error;
    const asio::mutable_buffer room = buffer.prepare(most);
    if (tls_) {
      buffer.commit(co_await tls_->async_read_some(room, Into(error)));
    } else {
      buffer.commit(co_await socket_.async_read_some(room, Into(error)));
    }
    co_return error;
  }

  awaitable<error_code> Send(std::string_view bytes) {
    error_code error;
    while (!error && !bytes.empty()) {
      CutAfter(kPatience);
      if (tls_) {
        bytes.remove_prefix(co_await tls_->async_write_some(asio::buffer(bytes), Into(error)));
      } else {
        bytes.remove_prefix(co_await socket_.async_write_some(asio::buffer(bytes), Into(error)));
      }
    }
    co_return error;
  }

 private:
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  // A timer that has just run out can no longer be cancelled, so its handler may outlive this object.
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

// The Request's methods run on the handler's thread, and all the others on the listener's.
class Connection final : public Request {
 public:
  Connection(tcp::socket socket, asio::ssl::context* tls, const Handler& handler)
      : transport_(std::move(socket), tls), handler_(handler) {}

  awaitable<void> Serve() {
    if (co_await transport_.Greet()) co_return;
    while (!closing_ && co_await ServeRequest()) {
    }
  }

  // Ends the connection now if it is idle or `at_once`, and otherwise after its response.
  void Close(bool at_once) {
    closing_ = true;
    if (at_once || !busy_) shutdown(transport_.descriptor(), SHUT_RDWR);
  }

  std::string method() const override {
    return IsHead() ? "GET" : std::string(parser_->get().method_string());
  }
  std::string target() const override { return std::string(parser_->get().target()); }
  std::string header(const char* name) const override { return std::string(parser_->get()[name]); }

  std::optional<uint64_t> content_length() const override {
    if (const auto length = parser_->content_length()) return *length;
    return std::nullopt;
  }

  absl::StatusOr<std::optional<std::string>> ReadBody() override {
    if (parser_->is_done()) return std::nullopt;
    std::string piece(kPieceBytes, '\0');
    const error_code error = Await(ReadPiece(piece));
    if (error) return absl::InvalidArgumentError("the request's body is incomplete: " + error.message());
    return piece;
  }

  absl::Status SendPiece(const std::string& content_type, const std::string& piece) override {
    std::string bytes;
    if (!std::exchange(streaming_, true)) {
      bytes = Head({200, content_type}, IsChunked() ? "Transfer-Encoding: chunked\r\n" : "", IsChunked());
    }
    if (!IsHead() && !piece.empty()) {
      bytes += IsChunked() ? absl::StrCat(absl::Hex(piece.size()), "\r\n", piece, "\r\n") : piece;
    }
    return Await(transport_.Send(bytes)) ? absl::CancelledError("the client hung up") : absl::OkStatus();
  }

  bool HungUp() override {
    pollfd socket = {.fd = transport_.descriptor(), .events = POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
  }

 private:
  bool IsHead() const { return parser_->get().method() == wire::verb::head; }
  bool IsChunked() const { return parser_->get().version() >= kHttp11; }

  // Runs `step` on the listener's thread.
  error_code Await(awaitable<error_code> step) {
    const auto result = std::make_shared<std::promise<error_code>>();
    asio::co_spawn(transport_.executor(), std::move(step),
                   [this, result](const std::exception_ptr& thrown, error_code error) {
                     transport_.StopClock();
                     result->set_value(thrown ? asio::error::no_memory : error);
                   });
    return result->get_future().get();
  }

  static std::string Head(const Response& response, std::string lines, bool keep_alive) {
    for (const auto& [name, value] : response.headers) absl::StrAppend(&lines, name, ": ", value, "\r\n");
    return absl::StrCat("HTTP/1.1 ", response.status, " ",
                        std::string(wire::obsolete_reason(wire::int_to_status(response.status))),
                        "\r\nContent-Type: ", response.content_type,
                        "\r\nX-Content-Type-Options: nosniff\r\n", lines,
                        keep_alive ? "" : "Connection: close\r\n", "\r\n");
  }

  // Gives the parser input until it has made a step.
  awaitable<error_code> Parse(size_t read_bytes) {
    for (;;) {
      error_code error = wire::error::need_more;
      if (buffer_.size() > 0) buffer_.consume(parser_->put(buffer_.data(), error));
      if (error != wire::error::need_more) co_return error == wire::error::need_buffer ? error_code() : error;
      if (buffer_.size() > kPieceBytes) co_return wire::error::buffer_overflow;
      error = co_await transport_.Receive(buffer_, read_bytes);
      if (error) co_return error;
    }
  }

  // Returns whether the connection can carry another.
  awaitable<bool> ServeRequest() {
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(std::numeric_limits<uint64_t>::max());  // Each handler has its own.
    streaming_ = false;
    transport_.CutAfter(kPatience);
    const error_code error = co_await Parse(kMaxHeaderBytes);
    if (error && !parser_->got_some()) co_return false;
    transport_.StopClock();

    busy_ = true;
    Response response;
    if (error) {
      response = {400, "text/plain", "This is not a valid HTTP/1.1 request: " + error.message() + "\n"};
    } else {
      must_invite_body_ = boost::beast::iequals(header("Expect"), "100-continue");
      response = co_await RunHandler();
    }
    const bool read_in_full = !error && parser_->is_done();
    const bool keep_alive = read_in_full && IsChunked() && parser_->keep_alive() && !closing_;
    const bool sent = co_await Finish(response, keep_alive);
    busy_ = false;
    if (sent && !read_in_full) co_await Linger();
    co_return sent&& keep_alive;
  }

  awaitable<Response> RunHandler() {
    asio::steady_timer done(transport_.executor(), asio::steady_timer::time_point::max());
    std::future<Response> response = std::async(std::launch::async, [&] {
      const absl::Cleanup wake = [&] { asio::post(transport_.executor(), [&] { done.cancel(); }); };
      return handler_(*this);
    });
    error_code cancelled;
    co_await done.async_wait(Into(cancelled));
    co_return response.get();
  }

  awaitable<error_code> ReadPiece(std::string& piece) {
    if (std::exchange(must_invite_body_, false)) {
      if (const error_code error = co_await transport_.Send("HTTP/1.1 100 Continue\r\n\r\n")) co_return error;
    }
    transport_.CutAfter(kPatience);
    auto& body = parser_->get().body();
    body.data = piece.data();
    body.size = piece.size();
    const error_code error = co_await Parse(kPieceBytes);
    piece.resize(piece.size() - body.size);
    co_return error;
  }

  // Returns whether the whole response was sent.
  awaitable<bool> Finish(const Response& response, bool keep_alive) {
    if (streaming_) {
      // Without its last chunk, a client knows that the body was cut short.
      if (response.status != 200) co_return false;
      co_return !co_await transport_.Send(IsChunked() && !IsHead() ? "0\r\n\r\n" : "");
    }
    const std::string head =
        Head(response, absl::StrCat("Content-Length: ", response.body.size(), "\r\n"), keep_alive);
    if (co_await transport_.Send(head)) co_return false;
    co_return IsHead() || !co_await transport_.Send(response.body);
  }

  // Closing a socket with unread input resets it, and the client may then never see why it was refused.
  awaitable<void> Linger() {
    shutdown(transport_.descriptor(), SHUT_WR);
    transport_.CutAfter(kLinger);
    do {
      buffer_.clear();
    } while (!co_await transport_.Receive(buffer_, kPieceBytes));
  }

  Transport transport_;
  const Handler& handler_;
  boost::beast::flat_buffer buffer_;
  std::optional<wire::request_parser<wire::buffer_body>> parser_;
  bool must_invite_body_ = false;
  bool streaming_ = false;
  bool busy_ = false;
  bool closing_ = false;
};

// Null without TLS.
absl::StatusOr<std::unique_ptr<asio::ssl::context>> MakeTlsContext(const TlsIdentity& identity) {
  if (!identity.enabled()) return nullptr;
  auto context = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_server);
  try {
    SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
    // OpenSSL would otherwise ask the terminal for a key's passphrase.
    SSL_CTX_set_default_passwd_cb(context->native_handle(), [](char*, int, int, void*) { return 0; });
    context->use_certificate_chain(asio::buffer(identity.certificate_chain));
    context->use_private_key(asio::buffer(identity.private_key), asio::ssl::context::pem);
    if (SSL_CTX_check_private_key(context->native_handle()) == 1) return context;
  } catch (const boost::system::system_error& error) {
    return absl::InvalidArgumentError(
        "--tls-cert and --tls-key must be a certificate and its unencrypted key: " + error.code().message());
  }
  return absl::InvalidArgumentError("--tls-key is not the key of --tls-cert");
}

class AsioListener final : public Listener {
 public:
  // Throws if it cannot listen.
  AsioListener(const std::string& host, uint16_t port, std::unique_ptr<asio::ssl::context> tls,
               Handler handler)
      : handler_(std::move(handler)),
        tls_(std::move(tls)),
        acceptor_(io_, tcp::resolver(io_).resolve(host, std::to_string(port)).begin()->endpoint()),
        port_(acceptor_.local_endpoint().port()) {
    asio::co_spawn(io_, Accept(), asio::detached);
    finished_ = std::async(std::launch::async, [this] { io_.run(); });
  }

  ~AsioListener() override {
    asio::post(io_, [this] { Close(false); });
    if (finished_.wait_for(kGracePeriod) == std::future_status::ready) return;
    asio::post(io_, [this] { Close(true); });
    finished_.wait();
  }

  uint16_t port() const override { return port_; }

 private:
  awaitable<void> Accept() {
    while (acceptor_.is_open()) {
      error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(Into(error));
      if (!error) {
        asio::co_spawn(io_, Serve(std::move(socket)), asio::detached);
      } else if (acceptor_.is_open()) {  // Out of descriptors, until some connection ends.
        asio::steady_timer pause(io_, std::chrono::milliseconds(100));
        co_await pause.async_wait(Into(error));
      }
    }
  }

  awaitable<void> Serve(tcp::socket socket) {
    if (!acceptor_.is_open()) co_return;
    socket.set_option(tcp::no_delay(true));
    Connection connection(std::move(socket), tls_.get(), handler_);
    connections_.insert(&connection);
    const absl::Cleanup forget = [&] { connections_.erase(&connection); };
    co_await connection.Serve();
  }

  void Close(bool at_once) {
    acceptor_.close();
    for (Connection* connection : connections_) connection->Close(at_once);
  }

  const Handler handler_;
  const std::unique_ptr<asio::ssl::context> tls_;
  std::set<Connection*> connections_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  const uint16_t port_;
  std::future<void> finished_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const std::string& host, uint16_t port,
                                                          const TlsIdentity& tls, Handler handler) {
  auto context = MakeTlsContext(tls);
  if (!context.ok()) return context.status();
  try {
    return std::make_unique<AsioListener>(host, port, *std::move(context), std::move(handler));
  } catch (const boost::system::system_error& error) {
    return absl::FailedPreconditionError(absl::StrCat("cannot listen for HTTP on ", host, ":", port, ": ",
                                                      error.code().message(),
                                                      "; choose another with --http"));
  }
}

}  // namespace wavegate::http
