#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.h"

namespace fluister::onnx {

// Shapes are static, so a decoder's rows go through in passes of this many.
inline constexpr int kRowsInPass = 8;

// Consecutive nodes that become one ONNX model, or one node that the host computes.
struct Part {
  int first = 0;
  int end = 0;
  bool is_on_host = false;
  bool uses_caches = false;
  std::vector<Value> inputs;  // All have the same rows.
  std::vector<Value> outputs;
  std::vector<Value> last_uses;  // The inputs that no later part reads.
};

struct Plan {
  std::vector<Part> parts;
  bool runs_in_passes = false;  // Otherwise a model is made for the number of rows that a run has.
  bool uses_caches = false;
};

// A part ends at the first place after `most_weights` where few values cross. Protobuf ends at 2 GB.
Plan make_plan(const Graph& graph, std::size_t most_weights);

std::vector<TensorPointer> tensors_of(const Op& op);

}  // namespace fluister::onnx
