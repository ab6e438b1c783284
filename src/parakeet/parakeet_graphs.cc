#include "parakeet/parakeet_graphs.h"

#include <fmt/core.h>

#include <cmath>

#include "base/memory.h"
#include "base/overloaded.h"
#include "fluister/stages.h"
#include "parakeet/folded_weights.h"

namespace fluister::parakeet {
namespace {

int max_rows_of(const Dimensions& dimensions) { return divide_up(kWindowFrames, dimensions.frames_per_row()); }

Graph subsample_graph(const ParakeetCheckpoint& checkpoint, const FoldedWeights& weights) {
  const Dimensions& dimensions = checkpoint.dimensions;
  const auto name = [](int index) { return fmt::format("encoder.subsampling.layers.{}", index); };
  GraphBuilder g;
  Subsample op = {g.input({kWindowFrames, dimensions.mel_bins}), weights.layer(name(0))};
  for (int i = 1; i < dimensions.subsampling_layers; ++i)
    op.others.push_back({weights.depthwise(name(3 * i - 1)), weights.layer(name(3 * i))});
  const float scale = checkpoint.scales_input ? std::sqrt(static_cast<float>(dimensions.width)) : 1;
  g.linear(g.subsample(op), weights.scaled("encoder.subsampling.linear", scale), {.needs_floats = true});
  return g.finish();
}

// The parts of one Conformer block. Each adds its result to its input.
struct Block {
  GraphBuilder& g;
  const FoldedWeights& weights;
  std::string prefix;
  int max_rows;

  Affine layer(const std::string& name) const { return weights.layer(prefix + name); }

  Value feed_forward(Value x, const std::string& name) const {
    const Value normed = g.layer_norm(x, layer("norm_" + name));
    const Value hidden = g.linear(normed, layer(name + ".linear1"), {.activation = Activation::silu});
    return g.linear(hidden, weights.scaled(prefix + name + ".linear2", 0.5f), {.residual = x});
  }

  Value attention(Value x) const {
    const Value normed = g.layer_norm(x, layer("norm_self_att"));
    const Value queries = g.linear(normed, weights.queries(prefix));
    const Value keys = g.linear(normed, layer("self_attn.k_proj"));
    const Value values = g.linear(normed, layer("self_attn.v_proj"));
    const Value context = g.relative_attention({queries, {keys, values}, weights.positions(prefix), max_rows});
    return g.linear(context, layer("self_attn.o_proj"), {.residual = x});
  }

  Value convolution(Value x) const {
    const Value normed = g.layer_norm(x, layer("norm_conv"));
    const Value input = g.linear(normed, weights.half(prefix + "conv.pointwise_conv1", 0));
    const Value gates = g.linear(normed, weights.half(prefix + "conv.pointwise_conv1", 1));
    const Value hidden = g.gated_convolution({input, gates, weights.depthwise_with_norm(prefix)});
    return g.linear(hidden, layer("conv.pointwise_conv2"), {.residual = x});
  }

  Value whole(Value x) const {
    x = convolution(attention(feed_forward(x, "feed_forward1")));
    return g.layer_norm(feed_forward(x, "feed_forward2"), layer("norm_out"));
  }
};

Graph encode_graph(const Dimensions& dimensions, const FoldedWeights& weights) {
  const int max_rows = max_rows_of(dimensions);
  GraphBuilder g;
  Value x = g.input({kFullWindowsPerPass * max_rows, dimensions.width});
  for (int layer = 0; layer < dimensions.layers; ++layer)
    x = Block{g, weights, fmt::format("encoder.layers.{}.", layer), max_rows}.whole(x);
  g.linear(x, weights.layer("encoder_projector"), {.needs_floats = true});
  return g.finish();
}

Graph embed_graph(const TensorPointer& embeddings) {
  const int width = embeddings->columns();
  GraphBuilder g;
  g.embed(kMaxDecoderRows, {embeddings, make_tensor("no positions", 1, width, std::vector<float>(width))});
  return g.finish();
}

Graph decoder_layer_graph(const Affine& layer, const LinearOptions& options = {}) {
  GraphBuilder g;
  g.linear(g.input({kMaxDecoderRows, layer.weight->columns()}), layer, options);
  return g.finish();
}

double size_of(const TensorPointer& tensor) { return static_cast<double>(tensor->rows()) * tensor->columns(); }

}  // namespace

std::vector<Graph> build_graphs(const ParakeetCheckpoint& checkpoint) {
  const FoldedWeights weights(checkpoint, max_rows_of(checkpoint.dimensions));
  std::vector<Graph> graphs = {
      subsample_graph(checkpoint, weights),
      encode_graph(checkpoint.dimensions, weights),
      embed_graph(checkpoint.tensor("decoder.embedding.weight")),
      decoder_layer_graph(weights.layer("decoder.decoder_projector")),
      decoder_layer_graph({weights.token_logits()}, {.activation = Activation::logits}),
      decoder_layer_graph(weights.duration_logits(), {.needs_floats = true}),
  };
  for (int layer = 0; layer < checkpoint.dimensions.decoder_layers; ++layer)
    graphs.push_back(decoder_layer_graph(weights.lstm(layer)));
  return graphs;
}

// The depthwise convolutions are too small to count.
GraphCosts costs_of(const Graph& graph, std::span<const int> group_rows) {
  double rows = 0;
  double pairs = 0;
  for (const double count : group_rows) {
    rows += count;
    pairs += count * count;
  }
  GraphCosts costs;
  for (const Node& node : graph.nodes) {
    const Overloaded add = {
        [&](const Linear& op) {
          costs.multiply_adds += rows * size_of(op.weight);
          costs.weights += size_of(op.weight);
        },
        [&](const RelativeAttention& op) {
          costs.multiply_adds += 3 * pairs * node.shape.width;
          costs.weights += size_of(op.positions.weight);
        },
        [&](const Subsample& op) {
          double elements = rows * node.shape.width / op.channels();
          for (std::size_t i = op.others.size(); i-- > 0; elements *= 4)
            costs.multiply_adds += elements * size_of(op.others[i].pointwise.weight);
        },
        [](const auto&) {},
    };
    std::visit(add, node.op);
  }
  return costs;
}

}  // namespace fluister::parakeet
