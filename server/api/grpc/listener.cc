#include "server/api/grpc/listener.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>

#include <future>
#include <list>
#include <map>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "server/api/grpc/reflection.h"

namespace wavegate::grpc_server {
namespace {

using google::protobuf::Message;
using google::protobuf::ServiceDescriptor;

constexpr std::chrono::seconds kGracePeriod(5);
constexpr int kKeepaliveMilliseconds = 60'000;
constexpr int kShortestPingMilliseconds = 10'000;
// What a client may send ahead of the handler. gRPC's own tuning would let it send a whole upload.
constexpr int kStreamWindowBytes = 2 << 20;

// A call of any method, as a stream both ways, which is what every kind is on the wire. So a new method needs
// no code here. Each operation blocks until its event arrives on the call's own queue.
class GrpcCall final : public server::Call {
 public:
  ~GrpcCall() override {
    events_.Shutdown();
    while (AwaitEvent(gpr_inf_future(GPR_CLOCK_REALTIME)) != nullptr) {
    }
  }

  // Waits for a client. False once the server has shut down.
  bool Accept(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& arrivals) {
    context_.AsyncNotifyWhenDone(&is_done_);
    service.RequestCall(&context_, &stream_, &events_, &arrivals, this);
    void* tag = nullptr;
    bool ok = false;
    return arrivals.Next(&tag, &ok) && ok;
  }

  const std::string& path() const { return context_.method(); }

  std::string authorization() const override {
    const auto& headers = context_.client_metadata();
    const auto header = headers.find("authorization");
    return header == headers.end() ? "" : std::string(header->second.begin(), header->second.end());
  }

  absl::StatusOr<bool> Read(Message& request) override {
    grpc::ByteBuffer buffer;
    stream_.Read(&buffer, this);
    if (!Succeeded()) return HungUp() ? absl::StatusOr<bool>(Gone()) : false;
    grpc::Slice bytes;
    if (buffer.DumpToSingleSlice(&bytes).ok() &&
        request.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size())))
      return true;
    return absl::InvalidArgumentError(absl::StrCat("the request is not a ", request.GetTypeName()));
  }

  absl::Status Write(const Message& response) override {
    const grpc::Slice bytes(response.SerializeAsString());
    stream_.Write(grpc::ByteBuffer(&bytes, 1), this);
    return Succeeded() ? absl::OkStatus() : Gone();
  }

  bool HungUp() override {
    if (!is_done_) AwaitEvent(gpr_inf_past(GPR_CLOCK_REALTIME));
    return is_done_ && context_.IsCancelled();
  }

  void Finish(const absl::Status& status) {
    stream_.Finish({static_cast<grpc::StatusCode>(status.code()), std::string(status.message())}, this);
    Succeeded();
  }

 private:
  static absl::Status Gone() { return absl::CancelledError("the client hung up"); }

  // Returns the event's tag, or null if there was none.
  void* AwaitEvent(gpr_timespec deadline) {
    void* tag = nullptr;
    if (events_.AsyncNext(&tag, &succeeded_, deadline) != grpc::CompletionQueue::GOT_EVENT) return nullptr;
    is_done_ |= tag == &is_done_;
    return tag;
  }

  // Waits for the operation that was started last.
  bool Succeeded() {
    while (AwaitEvent(gpr_inf_future(GPR_CLOCK_REALTIME)) != this) {
    }
    return succeeded_;
  }

  grpc::CompletionQueue events_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  bool succeeded_ = false;
  bool is_done_ = false;
};

std::shared_ptr<grpc::ServerCredentials> Credentials(const TlsIdentity& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls.private_key, tls.certificate_chain});
  return grpc::SslServerCredentials(options);
}

class GrpcListener final : public Listener {
 public:
  GrpcListener(const Options& options, server::Dispatcher& dispatcher) : dispatcher_(dispatcher) {
    grpc::EnableDefaultHealthCheckService(true);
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
      for (int i = 0; i < service->method_count(); ++i)
        methods_[absl::StrCat("/", service->full_name(), "/", service->method(i)->name())] =
            service->method(i);
    }
    builder.RegisterAsyncGenericService(&service_);
    arrivals_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    if (listening()) acceptor_ = std::thread([this] { AcceptCalls(); });
  }

  ~GrpcListener() override {
    if (listening()) {
      server_->Shutdown(std::chrono::system_clock::now() + kGracePeriod);
      acceptor_.join();
    }
    arrivals_->Shutdown();
    void* tag = nullptr;
    for (bool ok = false; arrivals_->Next(&tag, &ok);) {
    }
  }

  bool listening() const { return server_ != nullptr; }
  uint16_t port() const override { return port_; }
  void SetHealthy(bool healthy) override { server_->GetHealthCheckService()->SetServingStatus(healthy); }

 private:
  // Each call gets a thread, where its handler may block. Returns once they have all ended.
  void AcceptCalls() {
    std::list<std::future<void>> threads;
    for (;;) {
      const auto call = std::make_shared<GrpcCall>();
      if (!call->Accept(service_, *arrivals_)) return;
      threads.remove_if([](const std::future<void>& thread) {
        return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      try {
        // The thread lets go of the call as it ends, since a shutdown waits for every call that exists.
        threads.push_back(std::async(std::launch::async, [this, held = call]() mutable {
          const std::shared_ptr<GrpcCall> own = std::move(held);
          own->Finish(Handle(*own));
        }));
      } catch (const std::system_error&) {
        call->Finish(absl::UnavailableError("the server has too many calls in hand; try again"));
      }
    }
  }

  absl::Status Handle(GrpcCall& call) const {
    if (IsReflection(call.path())) return Reflect(dispatcher_, call);
    const auto method = methods_.find(call.path());
    if (method == methods_.end()) return absl::UnimplementedError("the server has no such method");
    return dispatcher_.Invoke(method->second, call);
  }

  server::Dispatcher& dispatcher_;
  std::map<std::string, server::Method> methods_;  // By path.
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> arrivals_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
  std::thread acceptor_;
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
