#include "whisper/formats/tensor_layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

constexpr int kHeadSize = 64;  // Of every Whisper model.
constexpr int kMaxLayers = 128;
constexpr int kLargestWidth = 4096;
constexpr int kLargestHiddenWidth = 32768;

class LayoutBuilder {
 public:
  LayoutBuilder(int width, HiddenWidth hidden_width) : width_(width), hidden_width_(std::move(hidden_width)) {}

  void add(std::string name, TensorRole role, Extents shape) {
    slots_.push_back({std::move(name), role, std::move(shape)});
  }

  void convolution(const std::string& name, int inputs) {
    add(name + ".weight", TensorRole::convolution, {width_, inputs, 3});
    add(name + ".bias", TensorRole::convolution_bias, {width_});
  }

  void norm(const std::string& name) {
    add(name + ".weight", TensorRole::gain, {width_});
    add(name + ".bias", TensorRole::bias, {width_});
  }

  void attention(const std::string& name) {
    norm(name + "_ln");
    linear(name + ".query", width_, width_);
    add(name + ".key.weight", TensorRole::matrix, {width_, width_});
    linear(name + ".value", width_, width_);
    linear(name + ".out", width_, width_);
  }

  void mlp(const std::string& name) {
    const int hidden = hidden_width_ ? hidden_width_(name + ".0.weight") : 4 * width_;
    norm(name + "_ln");
    linear(name + ".0", hidden, width_);
    linear(name + ".2", width_, hidden);
  }

  std::vector<TensorSlot> finish() { return std::move(slots_); }

 private:
  void linear(const std::string& name, int outputs, int inputs) {
    add(name + ".weight", TensorRole::matrix, {outputs, inputs});
    add(name + ".bias", TensorRole::bias, {outputs});
  }

  int width_;
  HiddenWidth hidden_width_;
  std::vector<TensorSlot> slots_;
};

[[noreturn]] void fail_shape(const StoredArray& array, std::string_view expected) {
  fail(ErrorKind::bad_model,
       "{} does not fit its model: tensor {} is {} but should be {}. Download or convert the model again.",
       array.file->path().string(), quote(array.name), describe_shape(array.shape), expected);
}

TensorPointer bind(const TensorSlot& slot, const StoredArray& array) {
  // ggml stores the bias of a convolution as a column.
  const bool is_column = slot.role == TensorRole::convolution_bias && array.shape == Extents{slot.columns(), 1};
  if (array.shape != slot.shape && !is_column) fail_shape(array, describe_shape(slot.shape));
  return make_file_tensor(slot.name, slot.rows(), slot.columns(), array);
}

bool have_same_values(const Tensor& first, const Tensor& second) {
  constexpr int kRowsAtOnce = 64;
  std::vector<float> first_values;
  std::vector<float> second_values;
  for (int row = 0; row < first.rows(); row += kRowsAtOnce) {
    first_values.resize(std::min(kRowsAtOnce, first.rows() - row) * first.columns());
    second_values.resize(first_values.size());
    first.read_rows(row, first_values);
    second.read_rows(row, second_values);
    if (first_values != second_values) return false;
  }
  return true;
}

}  // namespace

void check_dimensions(const Dimensions& dimensions, const std::filesystem::path& path) {
  const auto require = [&](bool holds, std::string_view thing, int found, std::string_view allowed) {
    if (holds) return;
    fail(ErrorKind::bad_model,
         "{} is damaged, or not a Whisper model that fluister runs: its {} is {} but must be {}. "
         "Download it again, or use another model.",
         path.string(), thing, found, allowed);
  };
  const auto require_range = [&](std::string_view thing, int found, int least, int most) {
    require(found >= least && found <= most, thing, found, fmt::format("from {} to {}", least, most));
  };
  const auto& [vocabulary_size, mel_bins, encoder, decoder] = dimensions;
  require_range("vocabulary size", vocabulary_size, kEnglishVocabularySize, kEnglishVocabularySize + 2);
  require(mel_bins == 80 || mel_bins == 128, "number of mel bins", mel_bins, "80 or 128");
  // Such a vocabulary would be mistaken for large-v3's, whose special tokens have ids that are one higher.
  require(vocabulary_size <= kEnglishVocabularySize + 1 || mel_bins == 128, "vocabulary size", vocabulary_size,
          "51865 or less with 80 mel bins, without added tokens");
  require(encoder.positions == 1500, "number of encoder positions", encoder.positions, "1500");
  require_range("number of decoder positions", decoder.positions, 16, 2048);
  require_range("width", encoder.width, kHeadSize, kLargestWidth);
  require(encoder.width % kHeadSize == 0, "width", encoder.width, "a multiple of 64");
  require(decoder.width == encoder.width, "decoder width", decoder.width, "that of the encoder");
  for (const StackDimensions& stack : {encoder, decoder}) {
    const int heads = stack.width / kHeadSize;
    require(stack.heads == heads, "number of heads", stack.heads, fmt::format("{}, for a head size of 64", heads));
    require_range("number of layers", stack.layers, 1, kMaxLayers);
  }
}

int TensorSlot::rows() const { return shape.size() == 1 ? 1 : static_cast<int>(shape.front()); }

int TensorSlot::columns() const {
  return static_cast<int>(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()) / rows());
}

std::vector<TensorSlot> tensor_layout(const Dimensions& dimensions, const HiddenWidth& hidden_width) {
  const int width = dimensions.encoder.width;
  LayoutBuilder layout(width, hidden_width);

  layout.convolution("encoder.conv1", dimensions.mel_bins);
  layout.convolution("encoder.conv2", width);
  layout.add("encoder.positional_embedding", TensorRole::positions, {dimensions.encoder.positions, width});
  for (int layer = 0; layer < dimensions.encoder.layers; ++layer) {
    layout.attention(fmt::format("encoder.blocks.{}.attn", layer));
    layout.mlp(fmt::format("encoder.blocks.{}.mlp", layer));
  }
  layout.norm("encoder.ln_post");

  layout.add(std::string(kTokenEmbedding), TensorRole::matrix, {dimensions.vocabulary_size, width});
  layout.add("decoder.positional_embedding", TensorRole::positions, {dimensions.decoder.positions, width});
  for (int layer = 0; layer < dimensions.decoder.layers; ++layer) {
    layout.attention(fmt::format("decoder.blocks.{}.attn", layer));
    layout.attention(fmt::format("decoder.blocks.{}.cross_attn", layer));
    layout.mlp(fmt::format("decoder.blocks.{}.mlp", layer));
  }
  layout.norm("decoder.ln");
  return layout.finish();
}

void bind_tensors(WhisperCheckpoint& checkpoint, const FindArray& find) {
  const auto hidden_width = [&](const std::string& name) {
    const StoredArray array = find(name);
    if (array.shape.empty() || array.shape.front() < 1 || array.shape.front() > kLargestHiddenWidth) {
      fail_shape(array, fmt::format("a matrix of 1 to {} rows", kLargestHiddenWidth));
    }
    return static_cast<int>(array.shape.front());
  };
  for (const TensorSlot& slot : tensor_layout(checkpoint.dimensions, hidden_width)) {
    checkpoint.tensors.emplace(slot.name, bind(slot, find(slot.name)));
  }
}

void bind_output_projection(WhisperCheckpoint& checkpoint, const StoredArray& array) {
  const Tensor& embedding = *checkpoint.tensor(kTokenEmbedding);
  const TensorSlot slot{std::string(kOutputProjection), TensorRole::matrix, {embedding.rows(), embedding.columns()}};
  TensorPointer projection = bind(slot, array);
  if (!have_same_values(*projection, embedding)) checkpoint.tensors.emplace(slot.name, std::move(projection));
}

}  // namespace fluister
