#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/ops.h"

namespace fluister {

struct Shape {
  int rows = 0;  // A capacity. The rows that a run really uses are its "live" rows.
  int width = 0;

  bool operator==(const Shape&) const = default;
};

struct Node {
  Op op;
  Shape shape;
};

// The nodes, in execution order. The first node takes the run's input rows or tokens, and the last gives its output.
struct Graph {
  std::vector<Node> nodes;

  const Node& operator[](Value value) const { return nodes.at(static_cast<std::size_t>(value)); }
};

// The values that `op` reads. The op's number of rows is derived from the first of them.
std::vector<Value> inputs_of(const Op& op);

// Such as "layer_norm".
std::string_view name_of(const Op& op);

struct LinearOptions {
  Activation activation = Activation::none;
  std::optional<Value> residual;
  bool needs_floats = false;
};

struct ConvolutionOptions {
  int stride = 1;
  TensorPointer positions;
};

// Builds a graph. It validates the shapes of each node, so devices do not have to.
class GraphBuilder {
 public:
  Value input(Shape shape);
  Value embed(int rows, const Embed& tables);
  Value conv1d(Value input, const Affine& weights, const ConvolutionOptions& options = {});
  Value layer_norm(Value input, const Affine& weights);
  Value linear(Value input, const Affine& weights, const LinearOptions& options = {});
  Value attention(const Attention& op);
  void store(const Store& op);
  Value take_rows(Value input);
  Value attention_scores(const AttentionScores& op);
  Value merge_rows(const MergeRows& op);
  Value subsample(const Subsample& op);
  Value gated_convolution(const GatedConvolution& op);
  Value relative_attention(const RelativeAttention& op);
  Value conv2d(const Conv2d& op);
  Value dense_layer(const DenseLayer& op);
  Value pooled_norm(const PooledNorm& op);
  Value context_gate(const ContextGate& op);
  Value lstm(const Lstm& op);

  Graph finish() { return std::move(graph_); }

 private:
  Value add(Op op, Shape shape);
  Shape shape_of(const char* op, const KeysAndValues& source, int head_size) const;

  Graph graph_;
  std::optional<Value> last_merge_;
};

}  // namespace fluister
