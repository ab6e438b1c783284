#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace fluister {

struct PlannedBuffer {
  Shape shape;
  // Whether no later stage reads the buffer. A device that runs a stage a few rows at a time then needs room for only
  // those rows.
  bool transient = false;

  bool operator==(const PlannedBuffer&) const = default;
};

struct MemoryPlan {
  std::vector<PlannedBuffer> buffers;
  std::vector<int> buffer_of_node;
};

// Assigns a buffer to each node. Values of the same shape share a buffer if no stage needs both of them.
// `stage_of_node` must be non-decreasing.
MemoryPlan plan_memory(const Graph& graph, std::span<const int> stage_of_node);

}  // namespace fluister
