// Streams and events. Work runs as soon as it is given, and the engine is told what orders it.
#pragma once

#include <functional>
#include <vector>

#include "workers/hip/call.h"

namespace wavegate::hip {

struct Graph;
struct Node;

// It may run many times, from a graph.
using Work = std::function<void(Timeline)>;

// Where a stream or an event stands in the graph that is being captured.
struct Frontier {
  Graph* graph = nullptr;
  std::vector<Node*> nodes;
};

struct Stream {
  Timeline timeline;
  unsigned flags = 0;
  int priority = 0;
  Frontier capture;
};

struct Event;

// What a handle stands for: it may be null, hipStreamLegacy or hipStreamPerThread.
Stream& Resolve(Stream* handle);
// The handle, or hipStreamPerThread in place of null.
Stream* PerThread(Stream* handle);
Timeline NewTimeline(Timeline::Kind kind, uint32_t number = 0);

// Runs it or, during a capture, adds it to the graph as a node of that hipGraphNodeType.
void Enqueue(Stream* handle, int node_type, Work work);
// Ends the capture in every stream that has joined it.
void EndCapture(const Graph& graph);

void Record(Event* event, Stream* handle);
Work RecordWork(Event* event);
Work WaitWork(Event* event);
Work HostWork(void (*function)(void*), void* data);

// These two fail, once, if a launch has.
void Synchronize(Stream* handle);
void SynchronizeDevice();
void NoteFailedLaunch();

}  // namespace wavegate::hip
