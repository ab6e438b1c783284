#include "speakers/embedding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "checkpoint/float_arrays.h"
#include "speakers/filter_bank.h"

namespace fluister::speakers {
namespace {

constexpr int kHeadChannels = 32;
constexpr int kHeadColumns = FilterBank::kBins / 8;
constexpr int kGrowth = 32;
constexpr int kBottleneck = 128;
constexpr int kPooledChannels = 512;
constexpr int kContextRows = 100;
constexpr float kBatchNormEpsilon = 1e-5f;
constexpr std::int64_t kMaxEmbeddingSize = 1024;

enum : std::uint8_t { kFramesGraph, kProjectionGraph };

// A batch norm, as the gain and the bias that it applies.
struct Scaling {
  std::vector<float> gain;
  std::vector<float> bias;
};

// Reads the state dict. A batch norm that follows a convolution is folded into it.
class EmbeddingWeights {
 public:
  explicit EmbeddingWeights(const std::filesystem::path& path) : arrays_(read_torch_state(path)) {}

  Scaling batch_norm(const std::string& name, int size) {
    return with_statistics(name, {arrays_.take(name + ".weight", {size}), arrays_.take(name + ".bias", {size})});
  }

  Affine norm(const std::string& name, int size) {
    Scaling scaling = batch_norm(name, size);
    return {make_tensor(name, 1, size, std::move(scaling.gain)), make_tensor(name, 1, size, std::move(scaling.bias))};
  }

  // PyTorch has [outputs][inputs][frequency taps][time taps], and here time runs along the rows.
  Affine conv2d(const std::string& name, const std::string& norm, int inputs, int taps) {
    std::vector<float> weight = arrays_.take(name + ".weight", {kHeadChannels, inputs, taps, taps});
    weight = transposed(transposed(weight, taps, taps), inputs, taps * taps);
    return scaled(name, std::move(weight), batch_norm(norm, kHeadChannels));
  }

  Affine conv1d(const std::string& name, int inputs, int taps, Scaling scaling) {
    const std::vector<float> weight = arrays_.take(name + ".weight", {std::ssize(scaling.gain), inputs, taps});
    return scaled(name, transposed(weight, inputs, taps), std::move(scaling));
  }

  Affine biased_linear(const std::string& name, int outputs, int inputs) {
    return conv1d(name, inputs, 1, {unscaled(outputs).gain, arrays_.take(name + ".bias", {outputs})});
  }

  // Its inputs are [channels][columns] in PyTorch, and [columns][channels] here.
  Affine first_tdnn(int taps) {
    const std::string name = "xvector.tdnn.linear";
    std::vector<float> weight = arrays_.take(name + ".weight", {kBottleneck, kHeadChannels * kHeadColumns, taps});
    weight = transposed(transposed(weight, kHeadChannels * kHeadColumns, taps), kHeadChannels, kHeadColumns);
    return scaled(name, std::move(weight), batch_norm("xvector.tdnn.nonlinear.batchnorm", kBottleneck));
  }

  Affine projection() {
    const FloatArrays::Dimensions& dimensions = arrays_.dimensions("xvector.dense.linear.weight");
    const auto size =
        static_cast<int>(std::clamp<std::int64_t>(dimensions.empty() ? 0 : dimensions[0], 1, kMaxEmbeddingSize));
    return conv1d("xvector.dense.linear", 2 * kPooledChannels, 1,
                  with_statistics("xvector.dense.nonlinear.batchnorm", unscaled(size)));
  }

  static Scaling unscaled(int size) { return {std::vector<float>(size, 1), std::vector<float>(size)}; }

 private:
  Scaling with_statistics(const std::string& name, Scaling scaling) {
    const std::vector<float> means = arrays_.take(name + ".running_mean", {std::ssize(scaling.gain)});
    const std::vector<float> variances = arrays_.take(name + ".running_var", {std::ssize(scaling.gain)});
    for (std::size_t i = 0; i < means.size(); ++i) {
      scaling.gain[i] /= std::sqrt(variances[i] + kBatchNormEpsilon);
      scaling.bias[i] -= means[i] * scaling.gain[i];
    }
    return scaling;
  }

  static Affine scaled(const std::string& name, std::vector<float> weight, Scaling scaling) {
    const auto rows = static_cast<int>(scaling.gain.size());
    const int columns = static_cast<int>(weight.size()) / rows;
    for (int row = 0; row < rows; ++row) {
      for (float& value : std::span(weight).subspan(row * columns, columns)) value *= scaling.gain[row];
    }
    return {make_tensor(name, rows, columns, std::move(weight)), make_tensor(name, 1, rows, std::move(scaling.bias))};
  }

  FloatArrays arrays_;
};

// The front end is a small ResNet, which halves the frequencies three times.
Value add_head(GraphBuilder& g, Value x, EmbeddingWeights& weights) {
  constexpr KernelAxis kSame = {.taps = 3, .padding = 1};
  constexpr KernelAxis kHalving = {.taps = 3, .stride = 2, .padding = 1};
  x = g.conv2d({x, weights.conv2d("head.conv1", "head.bn1", 1, 3), kSame, kSame, kRelu});
  for (int block = 0; block < 4; ++block) {
    const std::string name = fmt::format("head.layer{}.{}.", block / 2 + 1, block % 2);
    const auto layer = [&](const char* convolution, const char* norm, int taps) {
      return weights.conv2d(name + convolution, name + norm, kHeadChannels, taps);
    };
    const bool halves = block % 2 == 0;
    const Value inner = g.conv2d({x, layer("conv1", "bn1", 3), kSame, halves ? kHalving : kSame, kRelu});
    if (halves) x = g.conv2d({x, layer("shortcut.0", "shortcut.1", 1), {}, {.stride = 2}});
    x = g.conv2d({inner, layer("conv2", "bn2", 3), kSame, kSame, kRelu, x});
  }
  return g.conv2d({x, weights.conv2d("head.conv2", "head.bn2", kHeadChannels, 3), kSame, kHalving, kRelu});
}

// Returns the kGrowth channels that one layer adds to `inputs`, which have `width` channels together.
Value add_dense_tdnn(GraphBuilder& g, const std::vector<Value>& inputs, int width, int dilation,
                     const std::string& name, EmbeddingWeights& weights) {
  const Affine reduce =
      weights.conv1d(name + "linear1", width, 1, weights.batch_norm(name + "nonlinear2.batchnorm", kBottleneck));
  const Value x = g.dense_layer({inputs, weights.norm(name + "nonlinear1.batchnorm", width), reduce, kRelu});
  const Affine local =
      weights.conv1d(name + "cam_layer.linear_local", kBottleneck, 3, EmbeddingWeights::unscaled(kGrowth));
  return g.context_gate({g.conv2d({x, local, {.taps = 3, .padding = dilation, .dilation = dilation}}), x, kContextRows,
                         weights.biased_linear(name + "cam_layer.linear1", kBottleneck / 2, kBottleneck),
                         weights.biased_linear(name + "cam_layer.linear2", kGrowth, kBottleneck / 2)});
}

// From the features to the rows whose statistics are pooled.
Graph frames_graph(EmbeddingWeights& weights) {
  constexpr std::array kBlockLayers = {12, 24, 16};
  GraphBuilder g;
  Value x = add_head(g, g.input({kMaxEmbeddedFrames, FilterBank::kBins}), weights);
  x = g.conv2d({x, weights.first_tdnn(5), {.taps = 5, .stride = 2, .padding = 2}, {}, kRelu});
  int width = kBottleneck;
  for (std::size_t block = 1; block <= kBlockLayers.size(); ++block) {
    std::vector<Value> inputs = {x};
    for (int layer = 1; layer <= kBlockLayers[block - 1]; ++layer, width += kGrowth) {
      const std::string name = fmt::format("xvector.block{}.tdnnd{}.", block, layer);
      inputs.push_back(add_dense_tdnn(g, inputs, width, block == 1 ? 1 : 2, name, weights));
    }
    const std::string name = fmt::format("xvector.transit{}.", block);
    const bool is_last = block == kBlockLayers.size();
    const Scaling after = is_last ? weights.batch_norm("xvector.out_nonlinear.batchnorm", width / 2)
                                  : EmbeddingWeights::unscaled(width / 2);
    x = g.dense_layer({inputs, weights.norm(name + "nonlinear.batchnorm", width),
                       weights.conv1d(name + "linear", width, 1, after), is_last ? kRelu : kIdentity});
    width /= 2;
  }
  return g.finish();
}

// Subtracts each column's mean, and returns the means.
std::vector<float> centre_columns(std::vector<float>& rows, std::size_t width) {
  std::vector<float> means(width);
  const std::size_t count = rows.size() / width;
  for (std::size_t first = 0; first < rows.size(); first += width) {
    for (std::size_t i = 0; i < width; ++i) means[i] += rows[first + i];
  }
  for (float& mean : means) mean /= static_cast<float>(count);
  for (std::size_t first = 0; first < rows.size(); first += width) {
    for (std::size_t i = 0; i < width; ++i) rows[first + i] -= means[i];
  }
  return means;
}

// The means of the columns, and then their sample standard deviations.
std::vector<float> pooled_statistics(std::vector<float> rows) {
  std::vector<float> statistics = centre_columns(rows, kPooledChannels);
  statistics.resize(2 * kPooledChannels);
  const std::span deviations = std::span(statistics).last(kPooledChannels);
  const std::size_t count = rows.size() / kPooledChannels;
  for (std::size_t i = 0; i < rows.size(); ++i) deviations[i % kPooledChannels] += rows[i] * rows[i];
  for (float& deviation : deviations) deviation = std::sqrt(deviation / static_cast<float>(count - 1));
  return statistics;
}

}  // namespace

HostGraphs load_embedding(const std::filesystem::path& path) {
  EmbeddingWeights weights(path);
  GraphBuilder projection;
  projection.conv2d({projection.input({1, 2 * kPooledChannels}), weights.projection()});
  return HostGraphs({frames_graph(weights), projection.finish()});
}

std::vector<float> embed(HostGraphs::Runner& network, std::vector<float> features) {
  centre_columns(features, FilterBank::kBins);
  return unit_vector(network.run(kProjectionGraph, pooled_statistics(network.run(kFramesGraph, features))));
}

float dot(std::span<const float> first, std::span<const float> second) {
  return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0f);
}

std::vector<float> unit_vector(std::vector<float> vector) {
  const float length = std::sqrt(dot(vector, vector));
  for (float& value : vector) value = length > 0 ? value / length : 0;
  return vector;
}

}  // namespace fluister::speakers
