#include "server/api/grpc/listener.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <list>

#include "absl/strings/str_cat.h"

namespace wavegate::grpc_server {
namespace {

using google::protobuf::Message;
using google::protobuf::ServiceDescriptor;
// Requests are parsed here and not by gRPC, which would pass a malformed one off as the end of the stream.
using Stream = grpc::ServerReaderWriter<Message, grpc::ByteBuffer>;

constexpr std::chrono::seconds kGracePeriod(5);
constexpr int kKeepaliveMilliseconds = 60'000;
constexpr int kShortestPingMilliseconds = 10'000;
// What a client may send ahead of the handler. gRPC's own tuning would let it send a whole upload.
constexpr int kStreamWindowBytes = 2 << 20;

class GrpcCall final : public server::Call {
 public:
  GrpcCall(const grpc::ServerContext& context, Stream& stream) : context_(context), stream_(stream) {}

  std::string authorization() const override {
    const auto& headers = context_.client_metadata();
    const auto header = headers.find("authorization");
    return header == headers.end() ? "" : std::string(header->second.begin(), header->second.end());
  }

  absl::StatusOr<bool> Read(Message& request) override {
    grpc::ByteBuffer bytes;
    if (!stream_.Read(&bytes)) return HungUp() ? absl::StatusOr<bool>(Gone()) : false;
    if (grpc::SerializationTraits<Message>::Deserialize(&bytes, &request).ok()) return true;
    return absl::InvalidArgumentError(absl::StrCat("the request is not a ", request.GetTypeName()));
  }

  absl::Status Write(const Message& response) override {
    return stream_.Write(response) ? absl::OkStatus() : Gone();
  }

  bool HungUp() override { return context_.IsCancelled(); }

 private:
  static absl::Status Gone() { return absl::CancelledError("the client hung up"); }

  const grpc::ServerContext& context_;
  Stream& stream_;
};

// Registers the methods as a generated stub would, but each as a stream both ways, which is the same on the
// wire. So a new method needs no code here.
class Methods final : public grpc::Service {
 public:
  Methods(const ServiceDescriptor& service, server::Dispatcher& dispatcher) {
    for (int i = 0; i < service.method_count(); ++i) {
      const server::Method method = service.method(i);
      const auto handle = [&dispatcher, method](Methods*, grpc::ServerContext* context, Stream* stream) {
        GrpcCall call(*context, *stream);
        const absl::Status status = dispatcher.Invoke(method, call);
        return grpc::Status(static_cast<grpc::StatusCode>(status.code()), std::string(status.message()));
      };
      paths_.push_back(absl::StrCat("/", service.full_name(), "/", method->name()));
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
          new grpc::internal::BidiStreamingHandler<Methods, grpc::ByteBuffer, Message>(handle, this)));
    }
  }

 private:
  std::list<std::string> paths_;  // gRPC keeps pointers to them.
};

std::shared_ptr<grpc::ServerCredentials> Credentials(const TlsIdentity& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls.private_key, tls.certificate_chain});
  return grpc::SslServerCredentials(options);
}

class GrpcListener final : public Listener {
 public:
  GrpcListener(const Options& options, server::Dispatcher& dispatcher) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // By default a second server would share the port without a word.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                               kShortestPingMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
    builder.SetMaxReceiveMessageSize(server::kMaxRequestBytes);
    builder.AddListeningPort(options.address, Credentials(options.tls), &port_);
    if (!options.local_address.empty()) {
      builder.AddListeningPort(options.local_address, grpc::InsecureServerCredentials());
    }
    for (const ServiceDescriptor* service : dispatcher.services()) {
      builder.RegisterService(&services_.emplace_back(*service, dispatcher));
    }
    server_ = builder.BuildAndStart();
  }

  ~GrpcListener() override {
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now() + kGracePeriod);
  }

  bool listening() const { return server_ != nullptr; }
  uint16_t port() const override { return port_; }
  void SetHealthy(bool healthy) override { server_->GetHealthCheckService()->SetServingStatus(healthy); }

 private:
  std::list<Methods> services_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const Options& options,
                                                          server::Dispatcher& dispatcher) {
  auto listener = std::make_unique<GrpcListener>(options, dispatcher);
  if (listener->listening()) return listener;
  return absl::FailedPreconditionError("cannot listen for gRPC on " + options.address +
                                       ": it is in use or not this machine's; choose another with --grpc");
}

}  // namespace wavegate::grpc_server
