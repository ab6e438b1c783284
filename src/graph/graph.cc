#include "graph/graph.h"

#include <algorithm>

#include "base/errors.h"
#include "base/memory.h"
#include "base/overloaded.h"

namespace fluister {
namespace {

void expect_shape(const char* op, const TensorPointer& tensor, Shape expected) {
  if (tensor && Shape{tensor->rows(), tensor->columns()} != expected) {
    fail(ErrorKind::bad_model, "{}: tensor '{}' is {} x {} but must be {} x {}.", op, tensor->name(), tensor->rows(),
         tensor->columns(), expected.rows, expected.width);
  }
}

void expect_layer(const char* op, const Affine& layer, Shape weight) {
  expect_shape(op, layer.weight, weight);
  expect_shape(op, layer.bias, {1, weight.rows});
}

void expect_norm(const char* op, const Affine& norm, int width) {
  for (const TensorPointer& tensor : {norm.weight, norm.bias}) expect_shape(op, tensor, {1, width});
}

void expect_same(const char* op, Shape first, Shape second) {
  if (first != second) {
    fail(ErrorKind::bad_model, "{}: values of {} x {} and {} x {} must have one shape.", op, first.rows, first.width,
         second.rows, second.width);
  }
}

void expect_whole_blocks(const char* op, Shape shape) {
  if (shape.width % kWidthMultiple != 0) {
    fail(ErrorKind::bad_model, "{}: a width of {} is not a multiple of {}.", op, shape.width, kWidthMultiple);
  }
}

void expect_whole_heads(const char* op, Shape shape, int head_size) {
  if (head_size < 1 || shape.width % head_size != 0) {
    fail(ErrorKind::bad_model, "{}: a width of {} is not a multiple of the head size, {}.", op, shape.width, head_size);
  }
}

bool keeps_equal_rows_equal(const Op& op) {
  return std::visit(
      Overloaded{
          [](const LayerNorm&) { return true; },
          [](const Linear&) { return true; },
          [](const MergeRows&) { return true; },
          [](const Attention& attention) { return std::holds_alternative<KeysAndValues>(attention.source); },
          [](const Store& store) { return store.target.role == CacheRole::cross; },
          [](const auto&) { return false; },
      },
      op);
}

void expect_to_follow(const Op& op, Value merge) {
  const auto is_earlier = [&](Value input) { return input < merge; };
  if (!keeps_equal_rows_equal(op) || std::ranges::any_of(inputs_of(op), is_earlier)) {
    fail(ErrorKind::bad_model, "{}: it cannot follow merge_rows, or read a value from before it.", name_of(op));
  }
}

}  // namespace

std::string_view name_of(const Op& op) {
  return std::visit(Overloaded{
                        [](const Input&) { return "input"; },
                        [](const Conv1d&) { return "conv1d"; },
                        [](const Embed&) { return "embed"; },
                        [](const LayerNorm&) { return "layer_norm"; },
                        [](const Linear&) { return "linear"; },
                        [](const Attention&) { return "attention"; },
                        [](const Store&) { return "store"; },
                        [](const TakeRows&) { return "take_rows"; },
                        [](const AttentionScores&) { return "attention_scores"; },
                        [](const MergeRows&) { return "merge_rows"; },
                        [](const Subsample&) { return "subsample"; },
                        [](const GatedConvolution&) { return "gated_convolution"; },
                        [](const RelativeAttention&) { return "relative_attention"; },
                        [](const Conv2d&) { return "conv2d"; },
                        [](const DenseLayer&) { return "dense_layer"; },
                        [](const PooledNorm&) { return "pooled_norm"; },
                        [](const ContextGate&) { return "context_gate"; },
                        [](const Lstm&) { return "lstm"; },
                    },
                    op);
}

std::vector<Value> inputs_of(const Op& op) {
  using Values = std::vector<Value>;
  return std::visit(
      Overloaded{
          [](const Input&) { return Values{}; },
          [](const Embed&) { return Values{}; },
          [](const Conv1d& conv) { return Values{conv.input}; },
          [](const LayerNorm& norm) { return Values{norm.input}; },
          [](const Linear& linear) {
            return linear.residual ? Values{linear.input, *linear.residual} : Values{linear.input};
          },
          [](const Attention& attention) {
            const auto* source = std::get_if<KeysAndValues>(&attention.source);
            return source ? Values{attention.queries, source->keys, source->values} : Values{attention.queries};
          },
          [](const Store& store) {
            return Values{store.source.keys, store.source.values};
          },
          [](const TakeRows& take) { return Values{take.input}; },
          [](const MergeRows& merge) { return Values{merge.input}; },
          [](const Subsample& subsample) { return Values{subsample.input}; },
          [](const GatedConvolution& conv) {
            return Values{conv.input, conv.gates};
          },
          [](const RelativeAttention& attention) {
            return Values{attention.queries, attention.source.keys, attention.source.values};
          },
          [](const Conv2d& conv) {
            return conv.residual ? Values{conv.input, *conv.residual} : Values{conv.input};
          },
          [](const DenseLayer& layer) { return layer.inputs; },
          [](const PooledNorm& norm) { return Values{norm.input}; },
          [](const ContextGate& gate) {
            return Values{gate.input, gate.context};
          },
          [](const Lstm& lstm) { return Values{lstm.input}; },
          [](const AttentionScores& scores) {
            Values queries;
            for (const AttentionScores::Head& head : scores.heads) queries.push_back(head.queries);
            return queries;
          },
      },
      op);
}

Value GraphBuilder::add(Op op, Shape shape) {
  if (last_merge_) expect_to_follow(op, *last_merge_);
  graph_.nodes.push_back({std::move(op), shape});
  return static_cast<Value>(graph_.nodes.size() - 1);
}

Value GraphBuilder::input(Shape shape) { return add(Input{}, shape); }

Value GraphBuilder::embed(int rows, const Embed& tables) {
  const int width = tables.tokens->columns();
  expect_shape("embed", tables.positions, {tables.positions->rows(), width});
  return add(tables, {rows, width});
}

Value GraphBuilder::conv1d(Value input, const Affine& weights, const ConvolutionOptions& options) {
  const Shape from = graph_[input].shape;
  const Shape shape = {divide_up(from.rows, options.stride), weights.weight->rows()};
  expect_shape("conv1d", weights.weight, {shape.width, kConvolutionTaps * from.width});
  expect_shape("conv1d", weights.bias, {1, shape.width});
  expect_shape("conv1d", options.positions, shape);
  return add(Conv1d{input, weights.weight, weights.bias, options.stride, options.positions}, shape);
}

Value GraphBuilder::layer_norm(Value input, const Affine& weights) {
  const Shape shape = graph_[input].shape;
  expect_whole_blocks("layer_norm", shape);
  expect_shape("layer_norm", weights.weight, {1, shape.width});
  expect_shape("layer_norm", weights.bias, {1, shape.width});
  return add(LayerNorm{input, weights.weight, weights.bias}, shape);
}

Value GraphBuilder::linear(Value input, const Affine& weights, const LinearOptions& options) {
  const Shape from = graph_[input].shape;
  const Shape shape = {from.rows, weights.weight->rows()};
  expect_shape("linear", weights.weight, {shape.width, from.width});
  expect_shape("linear", weights.bias, {1, shape.width});
  if (options.residual) expect_same("linear", graph_[*options.residual].shape, shape);
  if (options.activation == Activation::logits) {
    expect_whole_blocks("linear", from);
    if (weights.bias || options.residual) fail(ErrorKind::bad_model, "linear: logits take no bias or residual.");
  }
  return add(Linear{input, weights.weight, weights.bias, options.activation, options.residual, options.needs_floats},
             shape);
}

Shape GraphBuilder::shape_of(const char* op, const KeysAndValues& source, int head_size) const {
  const Shape shape = graph_[source.keys].shape;
  expect_same(op, shape, graph_[source.values].shape);
  expect_whole_heads(op, shape, head_size);
  return shape;
}

Value GraphBuilder::attention(const Attention& op) {
  const Shape shape = graph_[op.queries].shape;
  expect_whole_heads("attention", shape, op.head_size);
  if (const auto* source = std::get_if<KeysAndValues>(&op.source)) {
    expect_same("attention", shape, shape_of("attention", *source, op.head_size));
  } else if (op.padding_layer && std::get<CacheLayer>(op.source).role == CacheRole::self) {
    fail(ErrorKind::bad_model, "attention: a self-attention cache cannot have padding.");
  }
  return add(op, shape);
}

void GraphBuilder::store(const Store& op) { add(op, {shape_of("store", op.source, op.head_size).rows, 0}); }

Value GraphBuilder::take_rows(Value input) { return add(TakeRows{input}, graph_[input].shape); }

Value GraphBuilder::merge_rows(const MergeRows& op) {
  expect_whole_blocks("merge_rows", graph_[op.input].shape);
  const Value merged = add(op, graph_[op.input].shape);
  last_merge_ = merged;
  return merged;
}

Value GraphBuilder::attention_scores(const AttentionScores& op) {
  if (op.heads.empty()) fail(ErrorKind::bad_model, "attention_scores: there are no heads.");
  const Shape shape = graph_[op.heads.front().queries].shape;
  expect_whole_heads("attention_scores", shape, op.head_size);
  for (const AttentionScores::Head& head : op.heads) {
    expect_same("attention_scores", shape, graph_[head.queries].shape);
    if (head.index < 0 || head.index >= shape.width / op.head_size) {
      fail(ErrorKind::bad_model, "attention_scores: a width of {} has no head {}.", shape.width, head.index);
    }
  }
  return add(op, {shape.rows, static_cast<int>(op.heads.size()) * op.slots});
}

Value GraphBuilder::subsample(const Subsample& op) {
  const int channels = op.channels();
  expect_whole_blocks("subsample", {1, channels});
  expect_shape("subsample", op.first.weight, {channels, Subsample::kTaps});
  expect_shape("subsample", op.first.bias, {1, channels});
  for (const auto& [depthwise, pointwise] : op.others) {
    expect_shape("subsample", depthwise.weight, {1, Subsample::kTaps * channels});
    expect_shape("subsample", pointwise.weight, {channels, channels});
    for (const TensorPointer& bias : {depthwise.bias, pointwise.bias}) expect_shape("subsample", bias, {1, channels});
  }
  const Shape from = graph_[op.input].shape;
  return add(op, {op.reduced(from.rows), channels * op.reduced(from.width)});
}

Value GraphBuilder::gated_convolution(const GatedConvolution& op) {
  const Shape shape = graph_[op.input].shape;
  expect_whole_blocks("gated_convolution", shape);
  expect_same("gated_convolution", shape, graph_[op.gates].shape);
  expect_shape("gated_convolution", op.weights.bias, {1, shape.width});
  expect_shape("gated_convolution", op.weights.weight, {1, (op.taps() | 1) * shape.width});
  return add(op, shape);
}

Value GraphBuilder::relative_attention(const RelativeAttention& op) {
  const Shape shape = graph_[op.queries].shape;
  expect_whole_blocks("relative_attention", {1, op.head_size()});
  expect_same("relative_attention", shape, shape_of("relative_attention", op.source, op.head_size()));
  const int positions = shape.width / op.head_size() * op.distances();
  expect_shape("relative_attention", op.positions.weight, {positions, op.head_size()});
  expect_shape("relative_attention", op.positions.bias, {1, positions});
  return add(op, shape);
}

Value GraphBuilder::conv2d(const Conv2d& op) {
  const Shape from = graph_[op.input].shape;
  const int outputs = op.weights.weight->rows();
  const int channels = std::max(op.channels(), 1);
  expect_layer("conv2d", op.weights, {outputs, op.rows.taps * op.columns.taps * channels});
  const Shape shape = {op.rows.outputs(from.rows), op.columns.outputs(from.width / channels) * outputs};
  if (from.width % channels != 0 || op.columns.dilation != 1 || shape.rows < 1 || shape.width < 1) {
    fail(ErrorKind::bad_model, "conv2d: tensor '{}' does not fit an input of {} x {}.", op.weights.weight->name(),
         from.rows, from.width);
  }
  if (op.residual) expect_same("conv2d", graph_[*op.residual].shape, shape);
  return add(op, shape);
}

Value GraphBuilder::dense_layer(const DenseLayer& op) {
  const Shape shape = {graph_[op.inputs.at(0)].shape.rows, op.weights.weight->rows()};
  int width = 0;
  for (const Value input : op.inputs) {
    expect_same("dense_layer", graph_[input].shape, {shape.rows, graph_[input].shape.width});
    width += graph_[input].shape.width;
  }
  expect_norm("dense_layer", op.norm, width);
  expect_layer("dense_layer", op.weights, {shape.width, width});
  return add(op, shape);
}

Value GraphBuilder::pooled_norm(const PooledNorm& op) {
  const Shape from = graph_[op.input].shape;
  expect_norm("pooled_norm", op.norm, from.width);
  return add(op, {from.rows / op.pool, from.width});
}

Value GraphBuilder::context_gate(const ContextGate& op) {
  const Shape shape = graph_[op.input].shape;
  const int hidden = op.reduce.weight->rows();
  expect_same("context_gate", graph_[op.context].shape, {shape.rows, op.reduce.weight->columns()});
  expect_shape("context_gate", op.reduce.bias, {1, hidden});
  expect_layer("context_gate", op.expand, {shape.width, hidden});
  return add(op, shape);
}

Value GraphBuilder::lstm(const Lstm& op) {
  const Shape from = graph_[op.input].shape;
  const int units = op.units();
  expect_whole_blocks("lstm", {1, units});
  for (const auto& [input, recurrent] : op.directions) {
    expect_layer("lstm", input, {4 * units, from.width});
    expect_shape("lstm", recurrent, {4 * units, units});
  }
  return add(op, {from.rows, units * static_cast<int>(op.directions.size())});
}

}  // namespace fluister
