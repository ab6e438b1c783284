#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <utility>

#include "checkpoint/model_errors.h"
#include "checkpoint/random_tensor.h"
#include "graph/constants.h"
#include "parakeet/formats/readers.h"

namespace fluister::parakeet {
namespace {

// Formats differ in which dimensions of length 1 they keep.
Extents squeezed(Extents shape) {
  std::erase(shape, 1);
  return shape;
}

// A tensor gets a row for each index of the first dimension, unless it has only one dimension.
int rows_of(const Extents& shape) { return static_cast<int>(shape.size() > 1 ? shape.front() : 1); }

int columns_of(const Extents& shape) {
  return static_cast<int>(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()) /
                          rows_of(shape));
}

// Lists the name and shape of every tensor that a checkpoint needs.
class Layout {
 public:
  using Visit = std::function<void(const std::string& name, const Extents& shape)>;

  Layout(const ParakeetCheckpoint& checkpoint, Visit visit) : checkpoint_(checkpoint), visit_(std::move(visit)) {}

  void visit_all() {
    subsampling();
    for (int layer = 0; layer < checkpoint_.dimensions.layers; ++layer) block(fmt::format("encoder.layers.{}.", layer));
    decoder();
  }

 private:
  void tensor(const std::string& name, const Extents& shape) { visit_(name, shape); }

  void layer(const std::string& name, const Extents& shape, bool has_bias = true) {
    tensor(name + ".weight", shape);
    if (has_bias) tensor(name + ".bias", {shape.front()});
  }

  void subsampling() {
    const Dimensions& size = checkpoint_.dimensions;
    const int channels = size.subsampling_channels;
    layer("encoder.subsampling.layers.0", {channels, 3, 3});
    for (int i = 1; i < size.subsampling_layers; ++i) {
      layer(fmt::format("encoder.subsampling.layers.{}", 3 * i - 1), {channels, 3, 3});
      layer(fmt::format("encoder.subsampling.layers.{}", 3 * i), {channels, channels});
    }
    layer("encoder.subsampling.linear", {size.width, channels * (size.mel_bins / size.frames_per_row())});
  }

  void block(const std::string& prefix) {
    const Dimensions& size = checkpoint_.dimensions;
    const int width = size.width;
    for (const char* norm :
         {"norm_feed_forward1", "norm_self_att", "norm_conv", "norm_feed_forward2", "norm_out", "conv.norm"})
      layer(prefix + norm, {width});
    for (const char* name : {"feed_forward1", "feed_forward2"}) {
      layer(prefix + name + ".linear1", {size.feed_forward_width, width}, checkpoint_.has_attention_biases);
      layer(prefix + name + ".linear2", {width, size.feed_forward_width}, checkpoint_.has_attention_biases);
    }
    for (const char* name : {"q_proj", "k_proj", "v_proj", "o_proj"})
      layer(prefix + "self_attn." + name, {width, width}, checkpoint_.has_attention_biases);
    layer(prefix + "self_attn.relative_k_proj", {width, width}, false);
    for (const char* name : {"self_attn.bias_u", "self_attn.bias_v"})
      tensor(prefix + name, {size.heads, width / size.heads});
    layer(prefix + "conv.pointwise_conv1", {2 * width, width}, checkpoint_.has_convolution_biases);
    layer(prefix + "conv.depthwise_conv", {width, size.convolution_taps}, checkpoint_.has_convolution_biases);
    layer(prefix + "conv.pointwise_conv2", {width, width}, checkpoint_.has_convolution_biases);
    for (const char* name : {"conv.norm.running_mean", "conv.norm.running_var"}) tensor(prefix + name, {width});
  }

  void decoder() {
    const Dimensions& size = checkpoint_.dimensions;
    const int width = size.decoder_width;
    layer("encoder_projector", {width, size.width});
    layer("decoder.embedding", {size.text_tokens + 1, width}, false);
    for (int i = 0; i < size.decoder_layers; ++i) {
      for (const char* name : {"weight_ih", "weight_hh"})
        tensor(fmt::format("decoder.lstm.{}_l{}", name, i), {4 * width, width});
      tensor(fmt::format("decoder.lstm.bias_hh_l{}", i), {4 * width});
      if (!checkpoint_.has_ggml_lstm) tensor(fmt::format("decoder.lstm.bias_ih_l{}", i), {4 * width});
    }
    layer("decoder.decoder_projector", {width, width});
    layer("joint.head", {size.text_tokens + 1 + std::ssize(size.durations), width});
  }

  const ParakeetCheckpoint& checkpoint_;
  Visit visit_;
};

}  // namespace

int layers_for_subsampling(int factor) {
  const auto bits = static_cast<unsigned>(factor);
  return std::has_single_bit(bits) ? std::countr_zero(bits) : 0;
}

void check_dimensions(const Dimensions& dimensions, const std::filesystem::path& path) {
  const auto expect = [&](const char* what, std::int64_t value, int least, int most, int multiple = 1) {
    if (value >= least && value <= most && value % multiple == 0) return;
    fail(ErrorKind::bad_model,
         "{} is not a Parakeet model that fluister runs: its {} is {} but must be from {} to {}{}.", path.string(),
         what, value, least, most, multiple == 1 ? "" : fmt::format(" and a multiple of {}", multiple));
  };
  expect("number of subsampling layers", dimensions.subsampling_layers, 2, 4);
  expect("number of mel bins", dimensions.mel_bins, 16, 256, dimensions.frames_per_row());
  expect("number of subsampling channels", dimensions.subsampling_channels, kWidthMultiple, 1024, kWidthMultiple);
  expect("number of layers", dimensions.layers, 1, 128);
  expect("number of heads", dimensions.heads, 1, 64);
  expect("width", dimensions.width, kWidthMultiple, 4096, dimensions.heads * kWidthMultiple);
  expect("feed-forward width", dimensions.feed_forward_width, 1, 16384);
  expect("kernel size plus 1", std::int64_t{dimensions.convolution_taps} + 1, 2, 128, 2);
  expect("number of decoder layers", dimensions.decoder_layers, 1, 8);
  expect("decoder width", dimensions.decoder_width, 1, 4096);
  expect("number of tokens", dimensions.text_tokens, 1, 49999);
  expect("limit on the tokens of one frame", dimensions.max_tokens_per_row, 1, 100);
  expect("number of durations", std::ssize(dimensions.durations), 1, 32);
  for (const int duration : dimensions.durations) expect("duration", duration, 0, 100);
}

void bind_tensors(ParakeetCheckpoint& checkpoint, StoredArrays arrays,
                  const std::function<std::string(const std::string&)>& stored_name) {
  const auto bind = [&](const std::string& name, const Extents& shape) {
    const std::string path = checkpoint.files.front().string();
    const std::string stored = stored_name(name);
    auto node = arrays.extract(stored);
    if (node.empty())
      fail(ErrorKind::bad_model, "{} is incomplete: it lacks tensor {}. Download it again.", path, quote(stored));
    StoredArray& array = node.mapped();
    if (array.type == nullptr)
      fail(ErrorKind::bad_model, "{} cannot be read: tensor {} is not F32, F16 or BF16.", path, quote(stored));
    if (squeezed(array.shape) != squeezed(shape)) {
      fail_damaged(path, fmt::format("tensor {} is {} but must be {}", quote(stored), describe_shape(array.shape),
                                     describe_shape(shape)));
    }
    if (columns_of(shape) % array.type->block_values != 0)
      fail_damaged(path, fmt::format("tensor {} cannot be quantized", quote(stored)));
    if (name == "encoder.layers.0.feed_forward1.linear1.weight")
      checkpoint.format += fmt::format(" {}", array.type->name);
    checkpoint.tensors[name] = make_file_tensor(name, rows_of(shape), columns_of(shape), std::move(array));
  };
  Layout(checkpoint, bind).visit_all();
  // Extra layers or adapters would change the result. A head for another task, such as CTC, is harmless.
  for (const auto& [name, array] : arrays) {
    const bool in_model = name.starts_with("encoder") || name.starts_with("decoder.") || name.starts_with("joint.");
    if (in_model && !name.ends_with(".num_batches_tracked")) {
      fail(ErrorKind::bad_model, "{} has tensor {}, which is not part of the Parakeet model that it describes.",
           array.file->path().string(), quote(name));
    }
  }
}

ParakeetCheckpoint random_checkpoint(const Dimensions& dimensions) {
  ParakeetCheckpoint checkpoint = {{"random f32"}, dimensions};
  for (int token = 0; token < dimensions.text_tokens; ++token) checkpoint.pieces.push_back(fmt::format("▁{}", token));
  std::mt19937 seeds(1);  // NOLINT(bugprone-random-generator-seed): every run must time the same model.
  const auto add = [&](const std::string& name, const Extents& shape) {
    const bool is_gain = name.ends_with(".weight") || name.ends_with(".running_var");
    const Spread spread = shape.size() > 1 ? matrix_spread(columns_of(shape)) : is_gain ? kGainSpread : kBiasSpread;
    checkpoint.tensors[name] = make_random_tensor(name, rows_of(shape), columns_of(shape), spread, seeds());
  };
  Layout(checkpoint, add).visit_all();
  return checkpoint;
}

}  // namespace fluister::parakeet
