#include "workers/hip/streams.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "workers/hip/connection.h"
#include "workers/hip/graphs.h"
#include "workers/hip/handles.h"

namespace wavegate::hip {

struct Event {
  Timeline timeline;
  std::optional<std::chrono::steady_clock::time_point> recorded_at;
  Frontier capture;
};

namespace {

constexpr uint64_t kLegacyHandle = 1;
constexpr uint64_t kPerThreadHandle = 2;
constexpr unsigned kNonBlocking = 1;

struct Streams {
  Stream null{{0, Timeline::kNullStream, 0}};
  std::map<std::thread::id, Stream*> per_thread;
  uint64_t timelines = 0;
  uint32_t created = 0;
  bool has_failed_launch = false;
};

Stream* CreateStream(unsigned flags, int priority) {
  const Timeline::Kind kind = (flags & kNonBlocking) != 0 ? Timeline::kFreeStream : Timeline::kBlockingStream;
  return Handles<Stream>::Add({NewTimeline(kind, ++OfThisDevice<Streams>().created), flags, priority});
}

void ReportFailedLaunch() {
  Require(!std::exchange(OfThisDevice<Streams>().has_failed_launch, false), kLaunchFailure);
}

void WaitInCapture(Stream& stream, const Frontier& awaited) {
  Require(stream.capture.graph == nullptr || stream.capture.graph == awaited.graph, kIllegalState);
  stream.capture.graph = awaited.graph;
  for (Node* node : awaited.nodes) {
    if (std::ranges::count(stream.capture.nodes, node) == 0) stream.capture.nodes.push_back(node);
  }
}

}  // namespace

Timeline NewTimeline(Timeline::Kind kind, uint32_t number) {
  return {++OfThisDevice<Streams>().timelines, kind, number};
}

Stream& Resolve(Stream* handle) {
  auto& streams = OfThisDevice<Streams>();
  if (AddressOf(handle) <= kLegacyHandle) return streams.null;
  if (AddressOf(handle) != kPerThreadHandle) return Handles<Stream>::Get(handle);
  Stream*& own = streams.per_thread[std::this_thread::get_id()];
  if (own == nullptr) own = CreateStream(0, 0);
  return *own;
}

Stream* PerThread(Stream* handle) {
  return handle != nullptr ? handle : reinterpret_cast<Stream*>(BytesAt(kPerThreadHandle));
}

void Enqueue(Stream* handle, int node_type, Work work) {
  Stream& stream = Resolve(handle);
  if (stream.capture.graph == nullptr) return work(stream.timeline);
  stream.capture.nodes = {AddNode(*stream.capture.graph, stream.capture.nodes, node_type, std::move(work))};
}

void EndCapture(const Graph& graph) {
  const auto leave = [&](auto& member) {
    if (member.capture.graph == &graph) member.capture = {};
  };
  Handles<Stream>::ForEach(leave);
  Handles<Event>::ForEach(leave);
}

Work RecordWork(Event* event) {
  return [event](Timeline timeline) {
    Event& own = Handles<Event>::Get(event);
    own.recorded_at = std::chrono::steady_clock::now();
    Connection::Get().Tell(Drop{own.timeline.id});
    Connection::Get().Tell(Join{own.timeline, timeline});
  };
}

Work WaitWork(Event* event) {
  return [event](Timeline timeline) {
    Connection::Get().Tell(Join{timeline, Handles<Event>::Get(event).timeline});
  };
}

// The function may tell any thread that the stream has got this far.
Work HostWork(void (*function)(void*), void* data) {
  Require(function != nullptr);
  return [=](Timeline timeline) {
    Connection::Get().Tell(Finish{timeline});
    function(data);
  };
}

void Record(Event* event, Stream* handle) {
  const Stream& stream = Resolve(handle);
  Handles<Event>::Get(event).capture = stream.capture;
  if (stream.capture.graph == nullptr) RecordWork(event)(stream.timeline);
}

void Synchronize(Stream* handle) {
  const Stream& stream = Resolve(handle);
  Require(stream.capture.graph == nullptr, kStreamCaptureUnsupported);
  Connection::Get().Tell(Finish{stream.timeline});
  ReportFailedLaunch();
}

void SynchronizeDevice() {
  Connection::Get().Tell(FinishAll{});
  ReportFailedLaunch();
}

void NoteFailedLaunch() { OfThisDevice<Streams>().has_failed_launch = true; }

WAVEGATE_EXPORT Error hipDeviceSynchronize() { return Call(SynchronizeDevice); }
WAVEGATE_EXPORT Error hipCtxSynchronize() { return Call(SynchronizeDevice); }

WAVEGATE_EXPORT Error hipStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  return Call([&] {
    Require(stream != nullptr && flags <= kNonBlocking);
    *stream = CreateStream(flags, priority);
  });
}
WAVEGATE_EXPORT Error hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}
WAVEGATE_EXPORT Error hipStreamCreate(Stream** stream) { return hipStreamCreateWithFlags(stream, 0); }
// Where a workgroup runs changes no result.
WAVEGATE_EXPORT Error hipExtStreamCreateWithCUMask(Stream** stream, uint32_t /*size*/,
                                                   const uint32_t* /*mask*/) {
  return hipStreamCreate(stream);
}
WAVEGATE_EXPORT Error hipStreamDestroy(Stream* stream) {
  return Call([&] {
    const Timeline timeline = Handles<Stream>::Get(stream).timeline;
    Connection::Get().Tell(Finish{timeline});
    Connection::Get().Tell(Drop{timeline.id});
    Handles<Stream>::Remove(stream);
  });
}
WAVEGATE_EXPORT Error hipStreamSynchronize(Stream* stream) {
  return Call([&] { Synchronize(stream); });
}
WAVEGATE_EXPORT Error hipStreamQuery(Stream* stream) { return hipStreamSynchronize(stream); }
WAVEGATE_EXPORT Error hipStreamGetFlags(Stream* stream, unsigned* flags) {
  return Call([&] { Out(flags) = Resolve(stream).flags; });
}
WAVEGATE_EXPORT Error hipStreamGetPriority(Stream* stream, int* priority) {
  return Call([&] { Out(priority) = Resolve(stream).priority; });
}
WAVEGATE_EXPORT Error hipStreamGetId(Stream* stream, uint64_t* id) {
  return Call([&] { Out(id) = Resolve(stream).timeline.id; });
}
WAVEGATE_EXPORT Error hipStreamWaitEvent(Stream* stream, Event* event, unsigned /*flags*/) {
  return Call([&] {
    const Frontier& awaited = Handles<Event>::Get(event).capture;
    if (awaited.graph != nullptr) return WaitInCapture(Resolve(stream), awaited);
    WaitWork(event)(Resolve(stream).timeline);
  });
}
WAVEGATE_EXPORT Error hipLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return Call([&] { Enqueue(stream, Node::kHost, HostWork(function, data)); });
}
WAVEGATE_EXPORT Error hipStreamAddCallback(Stream* stream, void (*function)(Stream*, Error, void*),
                                           void* data, unsigned /*flags*/) {
  return Call([&] {
    Require(function != nullptr);
    Synchronize(stream);
    function(stream, kSuccess, data);
  });
}

WAVEGATE_EXPORT Error hipEventCreateWithFlags(Event** event, unsigned /*flags*/) {
  return Call([&] { Out(event) = Handles<Event>::Add({NewTimeline(Timeline::kBranch)}); });
}
WAVEGATE_EXPORT Error hipEventCreate(Event** event) { return hipEventCreateWithFlags(event, 0); }
WAVEGATE_EXPORT Error hipEventDestroy(Event* event) {
  return Call([&] {
    Connection::Get().Tell(Drop{Handles<Event>::Get(event).timeline.id});
    Handles<Event>::Remove(event);
  });
}
WAVEGATE_EXPORT Error hipEventRecord(Event* event, Stream* stream) {
  return Call([&] { Record(event, stream); });
}
WAVEGATE_EXPORT Error hipEventRecordWithFlags(Event* event, Stream* stream, unsigned is_external) {
  if (is_external == 0) return hipEventRecord(event, stream);
  return Call([&] { Enqueue(stream, Node::kEventRecord, RecordWork(event)); });
}
WAVEGATE_EXPORT Error hipEventSynchronize(Event* event) {
  return Call([&] {
    Connection::Get().Tell(Finish{Handles<Event>::Get(event).timeline});
    ReportFailedLaunch();
  });
}
WAVEGATE_EXPORT Error hipEventQuery(Event* event) { return hipEventSynchronize(event); }
// HIP gives a time only for events that have completed.
WAVEGATE_EXPORT Error hipEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
  return Call([&] {
    const Event& first = Handles<Event>::Get(start);
    const Event& last = Handles<Event>::Get(stop);
    if (!first.recorded_at || !last.recorded_at) throw Failed{kInvalidHandle};
    Connection::Get().Tell(Finish{last.timeline});
    Out(milliseconds) =
        std::chrono::duration<float, std::milli>(*last.recorded_at - *first.recorded_at).count();
  });
}

// With -fgpu-default-stream=per-thread.
WAVEGATE_EXPORT Error hipStreamSynchronize_spt(Stream* stream) {
  return hipStreamSynchronize(PerThread(stream));
}
WAVEGATE_EXPORT Error hipStreamQuery_spt(Stream* stream) { return hipStreamQuery(PerThread(stream)); }
WAVEGATE_EXPORT Error hipEventRecord_spt(Event* event, Stream* stream) {
  return hipEventRecord(event, PerThread(stream));
}
WAVEGATE_EXPORT Error hipStreamWaitEvent_spt(Stream* stream, Event* event, unsigned flags) {
  return hipStreamWaitEvent(PerThread(stream), event, flags);
}
WAVEGATE_EXPORT Error hipLaunchHostFunc_spt(Stream* stream, void (*function)(void*), void* data) {
  return hipLaunchHostFunc(PerThread(stream), function, data);
}

}  // namespace wavegate::hip
