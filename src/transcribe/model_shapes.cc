#include "transcribe/model_shapes.h"

#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "base/errors.h"
#include "graph/constants.h"

namespace fluister {
namespace {

constexpr Dimensions whisper_shape(int width, int encoder_layers, int decoder_layers) {
  return {.vocabulary_size = 51865,
          .mel_bins = 80,
          .encoder = {1500, width, width / kDefaultHeadSize, encoder_layers},
          .decoder = {448, width, width / kDefaultHeadSize, decoder_layers}};
}

constexpr Dimensions english_only(Dimensions dimensions) {
  --dimensions.vocabulary_size;
  return dimensions;
}

// large-v3 added Cantonese and a finer mel spectrogram.
constexpr Dimensions large_v3_shape(int decoder_layers) {
  Dimensions dimensions = whisper_shape(1280, 32, decoder_layers);
  ++dimensions.vocabulary_size;
  dimensions.mel_bins = 128;
  return dimensions;
}

parakeet::Dimensions parakeet_shape() {
  return {.mel_bins = 128,
          .subsampling_layers = 3,
          .subsampling_channels = 256,
          .layers = 24,
          .width = 1024,
          .heads = 8,
          .feed_forward_width = 4096,
          .convolution_taps = 9,
          .decoder_layers = 2,
          .decoder_width = 640,
          .text_tokens = 8192,
          .max_tokens_per_row = 10,
          .durations = {0, 1, 2, 3, 4}};
}

}  // namespace

ModelShape find_shape(std::string_view name) {
  const std::pair<std::string_view, ModelShape> shapes[] = {
      {"tiny", whisper_shape(384, 4, 4)},
      {"tiny.en", english_only(whisper_shape(384, 4, 4))},
      {"base", whisper_shape(512, 6, 6)},
      {"base.en", english_only(whisper_shape(512, 6, 6))},
      {"small", whisper_shape(768, 12, 12)},
      {"small.en", english_only(whisper_shape(768, 12, 12))},
      {"medium", whisper_shape(1024, 24, 24)},
      {"medium.en", english_only(whisper_shape(1024, 24, 24))},
      {"large-v1", whisper_shape(1280, 32, 32)},
      {"large-v2", whisper_shape(1280, 32, 32)},
      {"large-v3", large_v3_shape(32)},
      {"large", large_v3_shape(32)},
      {"turbo", large_v3_shape(4)},
      {"large-v3-turbo", large_v3_shape(4)},
      {"distil-large-v3", large_v3_shape(2)},
      {"parakeet", parakeet_shape()},
  };
  std::vector<std::string_view> names;
  for (const auto& [known, shape] : shapes) {
    if (known == name) return shape;
    names.push_back(known);
  }
  fail(ErrorKind::invalid_argument, "There is no shape '{}'. Choose from: {}.", name, fmt::join(names, ", "));
}

}  // namespace fluister
