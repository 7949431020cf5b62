#include "common/client/connection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/sleep.h"

namespace wavegate::client {
namespace {

using google::protobuf::Message;

constexpr std::chrono::milliseconds kRetryInterval(500);

std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, endpoint.tls ? 1 : 0);  // A proxy would see a plain token.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 250);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // Pings notice a server that has vanished, so that long calls need no deadline.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials = endpoint.tls ? grpc::SslCredentials({.pem_root_certs = endpoint.tls_roots})
                                        : grpc::InsecureChannelCredentials();
  const bool is_socket = endpoint.address.starts_with("unix-abstract:");
  return grpc::CreateCustomChannel((is_socket ? "" : "dns:///") + endpoint.address, credentials, arguments);
}

// Each file of the API holds one service.
std::string MethodPath(const Message& request) {
  const google::protobuf::Descriptor* type = request.GetDescriptor();
  return absl::StrCat("/", type->file()->service(0)->full_name(), "/",
                      absl::StripSuffix(type->name(), "Request"));
}

}  // namespace

Connection::Connection(Endpoint endpoint)
    : endpoint_(std::move(endpoint)), channel_(OpenChannel(endpoint_)) {}

absl::Status Connection::Call(const Message& request, absl::FunctionRef<bool()> refill, Message& response,
                              absl::FunctionRef<void()> take, const CallOptions& options) {
  grpc::ClientContext context;
  if (!endpoint_.token.empty()) context.AddMetadata("authorization", "Bearer " + endpoint_.token);
  if (options.timeout.count() > 0) context.set_deadline(std::chrono::system_clock::now() + options.timeout);
  const std::stop_callback cancel(options.stop, [&] { context.TryCancel(); });

  // On the wire, every kind of call is a stream both ways.
  grpc::CompletionQueue events;
  const auto succeeded = [&] {
    void* tag = nullptr;
    bool ok = false;
    return events.Next(&tag, &ok) && ok;
  };
  const auto stream = grpc::GenericStub(channel_).PrepareCall(&context, MethodPath(request), &events);
  stream->StartCall(this);
  bool is_open = succeeded();
  for (bool more = is_open; more; more = is_open && refill()) {
    const grpc::Slice bytes(request.SerializeAsString());
    stream->Write(grpc::ByteBuffer(&bytes, 1), this);
    is_open = succeeded();
  }
  if (is_open) {
    stream->WritesDone(this);
    succeeded();
  }
  bool is_readable = true;
  for (grpc::ByteBuffer buffer; is_readable;) {
    stream->Read(&buffer, this);
    if (!succeeded()) break;
    grpc::Slice bytes;
    is_readable = buffer.DumpToSingleSlice(&bytes).ok() &&
                  response.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()));
    is_readable ? take() : context.TryCancel();
  }
  grpc::Status status;
  stream->Finish(&status, this);
  succeeded();
  events.Shutdown();
  succeeded();

  if (!is_readable)
    return absl::InternalError(absl::StrCat("the server's answer is not a ", response.GetTypeName()));
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    const bool is_refused = endpoint_.tls && absl::StrContains(status.error_message(), "handshake");
    return absl::UnavailableError(absl::StrCat(
        "the gRPC server at ", endpoint_.address, " is unavailable: ", status.error_message(),
        is_refused ? "; give --tls-ca for a private authority, or --no-tls if it has no TLS" : ""));
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

absl::Status Persist(std::chrono::seconds patience, const std::stop_token& stop,
                     absl::FunctionRef<absl::Status()> call) {
  absl::Status status = call();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // A server that stops cancels the calls that outlast its grace period.
  while ((absl::IsUnavailable(status) || absl::IsCancelled(status)) &&
         std::chrono::steady_clock::now() < deadline && SleepUnlessStopped(kRetryInterval, stop)) {
    status = call();
  }
  return status;
}

}  // namespace wavegate::client
