#include "whisper/forward/whisper_graphs.h"

#include <algorithm>
#include <string>

#include "fluister/transcribe_options.h"
#include "whisper/formats/tensor_layout.h"
#include "whisper/forward/alignment_heads.h"

namespace fluister {
namespace {

// The limit is on the cost of a merge, because merging a fixed share of the frames would harm fast speech, which has
// few to spare. It is lower in the first layers, which have not yet separated a sound from its neighbours. A merge
// there changes the logits about twice as much as a later one.
float highest_merge_cost(int layer) { return std::min(0.08f + 0.02f * static_cast<float>(layer), 0.15f); }

// The encoder's output is merged further, because every decoder step reads its keys and values. Only the decoder sees
// these merges, so they do less harm. They are not worth that harm for a decoder with few layers, such as base's
// or turbo's.
constexpr int kMinDecoderLayersForOutputMerges = 12;
constexpr int kOutputMerges = 2;
constexpr float kHighestOutputMergeCost = 0.25f;

// The tensors whose names share a prefix.
struct Module {
  const WhisperCheckpoint& model;
  std::string prefix;

  Module operator/(const std::string& name) const { return {model, prefix + "." + name}; }
  Module block(int layer) const { return *this / "blocks" / std::to_string(layer); }
  int head_size() const {
    return (prefix.starts_with("encoder") ? model.dimensions.encoder : model.dimensions.decoder).head_size();
  }
  const TensorPointer& tensor() const { return model.tensor(prefix); }

  Affine affine(const std::string& name) const { return {weight(name), (*this / name / "bias").tensor()}; }
  const TensorPointer& weight(const std::string& name) const { return (*this / name / "weight").tensor(); }
};

KeysAndValues keys_and_values(GraphBuilder& g, Value x, const Module& attention) {
  return {g.linear(x, {attention.weight("key")}), g.linear(x, attention.affine("value"))};
}

Value mlp(GraphBuilder& g, Value x, const Module& block) {
  const Value normed = g.layer_norm(x, block.affine("mlp_ln"));
  const Value hidden = g.linear(normed, block.affine("mlp.0"), {.activation = Activation::gelu});
  return g.linear(hidden, block.affine("mlp.2"), {.residual = x});
}

enum class Encoder { plain, stores_keys_and_values, merges_frames };

Value encoder_block(GraphBuilder& g, Value x, const Module& block, int layer, Encoder kind) {
  const Module attention = block / "attn";
  const Value normed = g.layer_norm(x, block.affine("attn_ln"));
  const Value queries = g.linear(normed, attention.affine("query"));
  const KeysAndValues frames = keys_and_values(g, normed, attention);
  if (kind == Encoder::stores_keys_and_values) g.store({frames, {CacheRole::cross, layer}, block.head_size()});
  x = g.linear(g.attention({queries, frames, layer, block.head_size()}), attention.affine("out"), {.residual = x});
  if (kind == Encoder::merges_frames) x = g.merge_rows({x, highest_merge_cost(layer)});
  return mlp(g, x, block);
}

Value self_attention(GraphBuilder& g, Value x, const Module& block, int layer) {
  const Module self = block / "attn";
  const CacheLayer history = {CacheRole::self, layer};
  const Value normed = g.layer_norm(x, block.affine("attn_ln"));
  const Value queries = g.linear(normed, self.affine("query"));
  g.store({keys_and_values(g, normed, self), history, block.head_size()});
  return g.linear(g.attention({queries, history, std::nullopt, block.head_size()}), self.affine("out"),
                  {.residual = x});
}

Value cross_queries(GraphBuilder& g, Value x, const Module& block) {
  return g.linear(g.layer_norm(x, block.affine("cross_attn_ln")), (block / "cross_attn").affine("query"));
}

Value cross_attention(GraphBuilder& g, Value x, Value queries, const Module& block, int layer) {
  const Value attended = g.attention({queries, CacheLayer{CacheRole::cross, layer}, layer, block.head_size()});
  return g.linear(attended, (block / "cross_attn").affine("out"), {.residual = x});
}

Value embed(GraphBuilder& g, const Module& decoder) {
  const int rows = std::max(decoder.model.dimensions.decoder.positions, kMaxBeams);
  return g.embed(rows, {decoder.model.tensor(kTokenEmbedding), (decoder / "positional_embedding").tensor()});
}

Graph encoder_graph(const WhisperCheckpoint& model, Encoder kind) {
  const Module encoder = {model, "encoder"};
  const StackDimensions& stack = model.dimensions.encoder;
  GraphBuilder g;
  Value x = g.input({2 * stack.positions, model.dimensions.mel_bins});
  x = g.conv1d(x, encoder.affine("conv1"));
  x = g.conv1d(x, encoder.affine("conv2"), {.stride = 2, .positions = (encoder / "positional_embedding").tensor()});
  for (int layer = 0; layer < stack.layers; ++layer) x = encoder_block(g, x, encoder.block(layer), layer, kind);
  x = g.layer_norm(x, encoder.affine("ln_post"));
  if (kind == Encoder::merges_frames && model.dimensions.decoder.layers >= kMinDecoderLayersForOutputMerges) {
    for (int round = 0; round < kOutputMerges; ++round) x = g.merge_rows({x, kHighestOutputMergeCost});
  }
  return g.finish();
}

Graph project_graph(const WhisperCheckpoint& model, Merges merges) {
  const Module decoder = {model, "decoder"};
  GraphBuilder g;
  Value features = g.input({model.dimensions.encoder.positions, model.dimensions.encoder.width});
  if (merges == Merges::included) features = g.merge_rows({features});
  for (int layer = 0; layer < model.dimensions.decoder.layers; ++layer) {
    g.store({keys_and_values(g, features, decoder.block(layer) / "cross_attn"),
             {CacheRole::cross, layer},
             decoder.head_size()});
  }
  return g.finish();
}

Graph decode_graph(const WhisperCheckpoint& model) {
  const Module decoder = {model, "decoder"};
  const TensorPointer& output =
      model.tensor(model.tensors.contains(kOutputProjection) ? kOutputProjection : kTokenEmbedding);
  GraphBuilder g;
  Value x = embed(g, decoder);
  for (int layer = 0; layer < model.dimensions.decoder.layers; ++layer) {
    const Module block = decoder.block(layer);
    x = self_attention(g, x, block, layer);
    x = mlp(g, cross_attention(g, x, cross_queries(g, x, block), block, layer), block);
  }
  g.linear(g.layer_norm(g.take_rows(x), decoder.affine("ln")), {output}, {.activation = Activation::logits});
  return g.finish();
}

Graph align_graph(const WhisperCheckpoint& model) {
  const Module decoder = {model, "decoder"};
  const std::vector<DecoderHead> heads = alignment_heads(model);
  AttentionScores scores = {.slots = model.dimensions.encoder.positions, .head_size = decoder.head_size()};
  GraphBuilder g;
  Value x = embed(g, decoder);
  for (int layer = 0; layer <= heads.back().layer; ++layer) {
    const Module block = decoder.block(layer);
    x = self_attention(g, x, block, layer);
    const Value queries = cross_queries(g, x, block);
    for (const DecoderHead head : heads) {
      if (head.layer == layer) scores.heads.push_back({queries, layer, head.index});
    }
    if (layer < heads.back().layer) x = mlp(g, cross_attention(g, x, queries, block, layer), block);
  }
  g.attention_scores(scores);
  return g.finish();
}

}  // namespace

WhisperGraphs::WhisperGraphs(const WhisperCheckpoint& model, Merges merges)
    : graphs_{encoder_graph(model, Encoder::plain), project_graph(model, merges), decode_graph(model),
              encoder_graph(model, Encoder::stores_keys_and_values), align_graph(model)} {
  if (merges == Merges::included) graphs_.push_back(encoder_graph(model, Encoder::merges_frames));
}

}  // namespace fluister
