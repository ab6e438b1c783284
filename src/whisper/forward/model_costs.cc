#include "whisper/forward/model_costs.h"

#include "graph/constants.h"
#include "whisper/search/window_search.h"

namespace fluister {
namespace {

// Libraries, the tokenizer, and audio that is read ahead.
constexpr double kProgramBytes = 50e6;
// The number of activation buffers of the encoder and the projection, each the size of a window's features.
constexpr double kFeatureBuffers = 11;

double squared_width(const StackDimensions& stack) { return static_cast<double>(stack.width) * stack.width; }

}  // namespace

ModelCosts::ModelCosts(const Dimensions& dimensions, const ValueSizes& sizes)
    : dimensions_(dimensions), sizes_(sizes) {}

double ModelCosts::encoder_weights() const {
  const StackDimensions& stack = dimensions_.encoder;
  return (12.0 * stack.layers + kConvolutionTaps) * squared_width(stack);
}

double ModelCosts::cross_weights() const { return 2 * dimensions_.decoder.layers * squared_width(dimensions_.decoder); }

double ModelCosts::decoder_layer_weights() const {
  return 14 * dimensions_.decoder.layers * squared_width(dimensions_.decoder);
}

double ModelCosts::embeddings() const {
  return static_cast<double>(dimensions_.vocabulary_size) * dimensions_.decoder.width;
}

double ModelCosts::keys_and_values(const StackDimensions& stack, int slots) const {
  return 2.0 * stack.layers * stack.width * slots;
}

Work ModelCosts::encode(int rows, int distinct_rows, int padding_slots) const {
  const StackDimensions& stack = dimensions_.encoder;
  const double convolutions = kConvolutionTaps * (2.0 * dimensions_.mel_bins * stack.width + squared_width(stack));
  const double mean_rows = (rows + distinct_rows) / 2.0;
  const double layer = 12 * squared_width(stack) + 2 * stack.width * (mean_rows + padding_slots);
  return {rows * convolutions + mean_rows * stack.layers * layer, encoder_weights() * sizes_.weight};
}

Work ModelCosts::project(int rows) const { return {rows * cross_weights(), cross_weights() * sizes_.weight}; }

Work ModelCosts::decoder_weights() const { return {0, (decoder_layer_weights() + embeddings()) * sizes_.weight}; }

Work ModelCosts::decode(const DecoderRows& rows, int cross_slots) const {
  const auto count = static_cast<double>(rows.tokens.size());
  const double cross = keys_and_values(dimensions_.decoder, cross_slots);
  const double self = keys_and_values(dimensions_.decoder, static_cast<int>(rows.visible.size() / rows.tokens.size()));
  return {count * (decoder_layer_weights() + cross + self) + static_cast<double>(rows.taken.size()) * embeddings(),
          cross * sizes_.cross + self * sizes_.self};
}

double ModelCosts::fixed_memory() const {
  const StackDimensions& encoder = dimensions_.encoder;
  const double weights = encoder_weights() + cross_weights() + decoder_layer_weights() + embeddings();
  const bool int8 = sizes_.weight == 1;
  const double embedding_table = embeddings() * (int8 ? 2 : sizeof(float));
  const double padding =
      keys_and_values(encoder, encoder.positions) + keys_and_values(dimensions_.decoder, encoder.positions);
  const double buffers = kFeatureBuffers * encoder.positions * encoder.width * sizeof(float);
  return kProgramBytes + weights * sizes_.held_weight + embedding_table + (int8 ? padding * sizes_.held_cross : 0) +
         buffers;
}

double ModelCosts::encoder_memory() const {
  const StackDimensions& encoder = dimensions_.encoder;
  return encoder_weights() * sizes_.held_weight + keys_and_values(encoder, encoder.positions) * sizes_.held_cross +
         kFeatureBuffers * encoder.positions * encoder.width * sizeof(float);
}

double ModelCosts::window_memory(int hypotheses) const {
  const StackDimensions& stack = dimensions_.decoder;
  const double self = keys_and_values(stack, slots_needed(hypotheses, stack.positions)) * sizes_.self;
  const double logits = 2.0 * hypotheses * dimensions_.vocabulary_size * sizeof(float);
  return cross_memory() + self + logits;
}

double ModelCosts::cross_memory() const {
  return keys_and_values(dimensions_.decoder, dimensions_.encoder.positions) * sizes_.held_cross;
}

}  // namespace fluister
