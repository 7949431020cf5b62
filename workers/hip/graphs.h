// Graphs: work with dependencies, built node by node or captured from streams.
#pragma once

#include <span>
#include <vector>

#include "workers/hip/streams.h"

namespace wavegate::hip {

struct Node {
  // hipGraphNodeType.
  enum Type : uint8_t { kKernel, kCopy, kSet, kHost, kGraph, kEmpty, kEventWait, kEventRecord, kFree = 11 };

  Graph* graph;
  int type;
  Work work;
  std::vector<Node*> dependencies;
};

struct Graph {
  std::vector<Node*> nodes;
};

Node* AddNode(Graph& graph, std::span<Node* const> dependencies, int type, Work work);

}  // namespace wavegate::hip
