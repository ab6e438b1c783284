#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.h"

namespace fluister::onnx {

// Shapes are static, so a decoder's rows are processed in passes of this many.
inline constexpr int kRowsInPass = 8;

// Consecutive nodes that become one ONNX model, or one node that the host computes.
struct Part {
  int first = 0;
  int end = 0;
  bool is_on_host = false;
  bool uses_caches = false;
  std::vector<Value> inputs;  // All inputs have the same number of rows.
  std::vector<Value> outputs;
  std::vector<Value> last_uses;  // The inputs that no later part reads.
};

struct Plan {
  std::vector<Part> parts;
  bool runs_in_passes = false;  // If false, a model is made for the exact number of rows of a run.
  bool uses_caches = false;
};

// Divides a graph into parts, because protobuf has a limit of 2 GB. Once a part has `most_weights` weights, it ends at
// the next place where few values cross: before a norm or after a store.
Plan make_plan(const Graph& graph, std::size_t most_weights);

std::vector<TensorPointer> tensors_of(const Op& op);

}  // namespace fluister::onnx
