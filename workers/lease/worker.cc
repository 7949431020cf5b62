#include "workers/lease/worker.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/sleep.h"
#include "common/base/utf8.h"
#include "workers/lease/attempt.h"
#include "workers/lease/own_fault.h"

namespace wavegate::lease {
namespace {

using namespace std::chrono_literals;

constexpr auto kLeaseWait = 20s;
constexpr auto kAnswerTime = 10s;
// After a failure, so that a sound worker gets the task's next attempt.
constexpr auto kPause = 1s;
// The pause doubles up to this while the worker's own faults follow each other.
constexpr auto kLongestPause = 60s;

class Worker {
 public:
  Worker(const client::Endpoint& server, std::string name, int jobs)
      : server_(server), downloads_(server_), name_(std::move(name)), jobs_(jobs) {}

  absl::Status Run(const std::stop_token& stop) {
    v1::LeaseTaskRequest request;
    request.set_worker(name_);
    request.set_wait_seconds(kLeaseWait.count());
    for (bool reachable = true; !stop.stop_requested();) {
      const auto response = server_.Ask<v1::LeaseTaskResponse>(request, {stop, kLeaseWait + kAnswerTime});
      const absl::Status& status = response.status();
      if (absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
          absl::IsUnimplemented(status)) {
        return status;
      }
      if (!response.ok()) {
        if (reachable && !stop.stop_requested()) Log("waiting for the server", {{"error", status}});
        SleepUnlessStopped(kPause, stop);
      } else if (response->has_task()) {
        Work(response->task(), stop);
      } else {
        downloads_.Clear();
      }
      reachable = response.ok();
    }
    return absl::OkStatus();
  }

 private:
  void Work(const v1::Task& task, const std::stop_token& stop) {
    const absl::Status status = AttemptTask(server_, downloads_, task, jobs_, stop);
    pause_ = IsOwnFault(status) ? std::min(2 * pause_, kLongestPause) : kPause;
    if (status.ok()) return;
    Log("task abandoned", {{"job", task.job_id()}, {"task", task.lease().task_id()}, {"error", status}});
    if (absl::IsAborted(status)) return;
    v1::ReleaseTaskRequest request;
    *request.mutable_lease() = task.lease();
    if (!stop.stop_requested()) request.set_error(WithoutInvalidUtf8(std::string(status.message())));
    request.set_is_own_fault(IsOwnFault(status));
    // If this is lost, the lease runs out instead.
    server_.Ask<google::protobuf::Empty>(request, {.timeout = kAnswerTime}).IgnoreError();
    downloads_.Clear();
    SleepUnlessStopped(pause_, stop);
  }

  client::Connection server_;
  Downloads downloads_;
  const std::string name_;
  const int jobs_;
  std::chrono::seconds pause_ = kPause;
};

}  // namespace

absl::Status RunWorkers(const client::Endpoint& server, Capacity capacity, const std::stop_token& stop) {
  std::vector<std::future<absl::Status>> workers;
  for (int i = 1; i <= capacity.workers; ++i) {
    workers.push_back(std::async(std::launch::async, [&, i] {
      return Worker(server, absl::StrCat(HostName(), ":", getpid(), "/", i), capacity.jobs).Run(stop);
    }));
  }
  absl::Status status;
  for (std::future<absl::Status>& worker : workers) status.Update(worker.get());
  return status;
}

std::string HostName() {
  utsname system = {};
  uname(&system);
  return WithoutInvalidUtf8(system.nodename);
}

}  // namespace wavegate::lease
