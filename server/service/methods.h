// The handlers of the API's methods, which the .proto files document.
//
//   absl::StatusOr<v1::Blob> GetBlob(Context& context, const v1::GetBlobRequest& request);
//   table.Add(GetBlob);
//
// A handler is known by its request's type. One that takes a stream gets the first message and reads the rest
// from the call. One that gives a stream writes to the call and returns a plain status.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <stop_token>

#include "common/base/status_macros.h"
#include "server/api/call/call.h"
#include "server/service/metrics.h"
#include "server/service/policy.h"
#include "server/store/notifications.h"
#include "server/store/queue.h"
#include "server/store/tokens.h"

namespace wavegate::github {
class Bot;
}

namespace wavegate::service {

// What all calls share.
struct Backend {
  store::Database& database;
  github::Bot& bot;
  const Policy policy;
  const v1::Limits ceilings;
  store::Queue queue;
  store::Notifications notifications;
  Metrics metrics;
  std::stop_source draining;
  // Held by the one idle worker that watches the queue.
  std::timed_mutex first_in_line;
};

struct Context {
  Backend& backend;
  server::Call& call;
  server::Method method;
  // From before the call is authorised, so that no revocation is missed.
  store::Subscription access_changes{backend.notifications, store::kAccessChanged};
  store::Caller caller;
  std::chrono::steady_clock::time_point authorize_time;
  // Those that the request names.
  std::vector<std::string> job_ids;
};

// NotFound if the request's job_id or baseline_job_id is outside the caller's repositories. Every request
// passes through here, so a method that takes a job needs no check of its own.
absl::Status CheckNamedJobs(Context& context, const google::protobuf::Message& request);

class MethodTable {
 public:
  template <typename Request>
  void Add(absl::Status (*handler)(Context&, const Request&)) {
    handlers_[Request::descriptor()] = [handler](Context& context) -> absl::Status {
      WAVEGATE_ASSIGN_OR_RETURN(const Request request, ReadFirst<Request>(context));
      return handler(context, request);
    };
  }

  template <typename Request, typename Response>
  void Add(absl::StatusOr<Response> (*handler)(Context&, const Request&)) {
    handlers_[Request::descriptor()] = [handler](Context& context) -> absl::Status {
      WAVEGATE_ASSIGN_OR_RETURN(const Request request, ReadFirst<Request>(context));
      WAVEGATE_ASSIGN_OR_RETURN(const Response response, handler(context, request));
      return context.call.Write(response);
    };
  }

  // For a method about one job that the store answers by itself.
  template <typename Request, typename Response>
  void Add(absl::StatusOr<Response> (*query)(store::Database&, const Request&)) {
    handlers_[Request::descriptor()] = [query](Context& context) -> absl::Status {
      WAVEGATE_ASSIGN_OR_RETURN(const Request request, ReadFirst<Request>(context));
      WAVEGATE_ASSIGN_OR_RETURN(const Response response, query(context.backend.database, request));
      return context.call.Write(response);
    };
  }

  // The same for one that lists what is within the caller's repositories.
  template <typename Request, typename Response>
  void Add(absl::StatusOr<Response> (*query)(store::Database&, const store::Caller&, const Request&)) {
    handlers_[Request::descriptor()] = [query](Context& context) -> absl::Status {
      WAVEGATE_ASSIGN_OR_RETURN(const Request request, ReadFirst<Request>(context));
      WAVEGATE_ASSIGN_OR_RETURN(const Response response,
                                query(context.backend.database, context.caller, request));
      return context.call.Write(response);
    };
  }

  absl::Status Handle(Context& context) const { return handlers_.at(context.method->input_type())(context); }

 private:
  // No message at all reads as an empty one, which is how a client may upload an empty file.
  template <typename Request>
  static absl::StatusOr<Request> ReadFirst(Context& context) {
    Request request;
    WAVEGATE_RETURN_IF_ERROR(context.call.Read(request).status());
    WAVEGATE_RETURN_IF_ERROR(CheckNamedJobs(context, request));
    return request;
  }

  std::map<const google::protobuf::Descriptor*, std::function<absl::Status(Context&)>> handlers_;
};

void AddDashboardMethods(MethodTable& table);
void AddFileMethods(MethodTable& table);
void AddGitHubMethods(MethodTable& table);
void AddHistoryMethods(MethodTable& table);
void AddJobMethods(MethodTable& table);
void AddTaskMethods(MethodTable& table);
void AddTokenMethods(MethodTable& table);

// Fails the attempt of every task whose lease has run out.
absl::Status ReclaimExpiredTasks(Backend& backend);

}  // namespace wavegate::service
