// The convolutions of a Conformer. Both read neighbouring rows, so each slice computes the few that it shares with the
// next slice again, and keeps only the latest rows in a ring.

#include <algorithm>
#include <array>
#include <vector>

#include "backends/cpu/step.h"

namespace fluister::cpu {
namespace {

// The images between the convolutions would take 100 MB for one window. So their rows are computed on demand.
class SubsampleStep final : public RowStep {
 public:
  SubsampleStep(const Subsample& op, Value result, const Weights& weights)
      : RowStep(result), input_(op.input), channels_(op.channels()), layers_{{&weights.matrix(op.first.weight)}} {
    for (const auto& [depthwise, pointwise] : op.others)
      layers_.push_back(
          {&weights.matrix(pointwise.weight), weights.vector(depthwise.weight), weights.vector(depthwise.bias)});
  }

  void run_slice(const Frame& frame, const Slice& slice) const override {
    Scratch& scratch = frame.workers.scratch[slice.thread];
    const std::size_t row_size = static_cast<std::size_t>(divide_up(frame.width_of(input_), 2)) * channels_;
    float* memory = scratch.rows.reserve<float>(layers_.size() * kRing * row_size + channels_);
    Pass pass = {frame, scratch, memory, {{frame.rows_of(input_), frame.width_of(input_)}}};
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
      const Image& before = pass.images.back();
      pass.images.push_back({divide_up(before.rows, 2),
                             divide_up(before.columns, 2),
                             {memory + channels_ + layer * kRing * row_size, static_cast<std::ptrdiff_t>(row_size)}});
    }
    const int columns = pass.images.back().columns;
    for (int row = 0; row < slice.rows.size(); ++row) {
      const float* elements = row_of(pass, layers_.size(), slice.rows.begin + row);
      float* out = frame.part(result(), slice)[row];
      for (int channel = 0; channel < channels_; ++channel) {
        for (int column = 0; column < columns; ++column) *out++ = elements[column * channels_ + channel];
      }
    }
  }

 private:
  static constexpr int kRing = 3;

  struct Layer {
    const Matrix* matrix;
    const float* depthwise = nullptr;  // Null in the first layer.
    const float* depthwise_bias = nullptr;
  };
  // The input, or the output of a layer. A row of the latter is [columns][channels].
  struct Image {
    int rows;
    int columns;
    Rows ring = {};
    std::array<int, kRing> held = {-1, -1, -1};
  };
  struct Pass {
    const Frame& frame;
    Scratch& scratch;
    float* element;  // Room for one input row of a layer's matrix.
    std::vector<Image> images;
  };

  // Null for a row of the padding.
  const float* row_of(Pass& pass, std::size_t level, int row) const {
    Image& image = pass.images[level];
    if (row < 0 || row >= image.rows) return nullptr;
    if (level == 0) return pass.frame.whole(input_)[row];
    float* out = image.ring[row % kRing];
    if (std::exchange(image.held[row % kRing], row) == row) return out;

    const std::array sources = {row_of(pass, level - 1, 2 * row - 1), row_of(pass, level - 1, 2 * row),
                                row_of(pass, level - 1, 2 * row + 1)};
    const Layer& layer = layers_[level - 1];
    const std::ptrdiff_t source_channels = layer.depthwise ? channels_ : 1;
    const std::size_t bytes = layer.matrix->prepared_bytes();
    auto* prepared = pass.scratch.prepared.reserve<std::byte>(image.columns * bytes);
    for (int column = 0; column < image.columns; ++column) {
      std::array<const float*, Subsample::kTaps> taps{};
      for (int tap = 0; tap < Subsample::kTaps; ++tap) {
        const int source = 2 * column + tap % 3 - 1;
        if (sources[tap / 3] != nullptr && source >= 0 && source < pass.images[level - 1].columns)
          taps[tap] = sources[tap / 3] + source * source_channels;
      }
      if (layer.depthwise) {
        pass.frame.workers.kernels.weigh_rows(taps.data(), layer.depthwise, Subsample::kTaps, layer.depthwise_bias,
                                              channels_, pass.element);
      } else {
        std::ranges::transform(taps, pass.element, [](const float* tap) { return tap ? *tap : 0.0f; });
      }
      layer.matrix->prepare(pass.element, prepared + column * bytes, pass.scratch);
    }
    layer.matrix->multiply(prepared, image.columns, {0, layer.matrix->panels()}, {out, channels_});
    for (int i = 0, size = image.columns * channels_; i < size; ++i) out[i] = std::max(out[i], 0.0f);
    return out;
  }

  Value input_;
  int channels_;
  std::vector<Layer> layers_;
};

class GatedConvolutionStep final : public RowStep {
 public:
  GatedConvolutionStep(const GatedConvolution& op, Value result, const Weights& weights)
      : RowStep(result), op_(op), weight_(weights.vector(op.weights.weight)), bias_(weights.vector(op.weights.bias)) {}

  void run_slice(const Frame& frame, const Slice& slice) const override {
    const Kernels& kernels = frame.workers.kernels;
    Scratch& scratch = frame.workers.scratch[slice.thread];
    const int width = frame.width_of(result());
    const int taps = op_.taps();
    const Rows ring = {scratch.rows.reserve<float>(taps * stride_for(width)), stride_for(width)};
    auto* sources = scratch.blocks.reserve<const float*>(taps);
    auto next_group = frame.run.groups.begin();
    Range group = {0, 0};
    int gated_until = 0;
    for (int row = slice.rows.begin; row < slice.rows.end; ++row) {
      while (row >= group.end) group = {group.end, group.end + next_group++->rows};
      for (int tap = 0; tap < taps; ++tap) {
        const int source = row + tap - taps / 2;
        sources[tap] = source >= group.begin && source < group.end ? ring[source % taps] : nullptr;
        if (sources[tap] == nullptr || source < gated_until) continue;
        kernels.apply_gates(frame.whole(op_.input)[source], frame.whole(op_.gates)[source], width, ring[source % taps]);
        gated_until = source + 1;
      }
      float* out = frame.part(result(), slice)[row - slice.rows.begin];
      kernels.weigh_rows(sources, weight_, taps, bias_, width, out);
      kernels.apply_gates(out, out, width, out);
    }
  }

 private:
  GatedConvolution op_;
  const float* weight_;
  const float* bias_;
};

}  // namespace

std::unique_ptr<RowStep> make_step(const Subsample& op, Value result, const Weights& weights) {
  return std::make_unique<SubsampleStep>(op, result, weights);
}

std::unique_ptr<RowStep> make_step(const GatedConvolution& op, Value result, const Weights& weights) {
  return std::make_unique<GatedConvolutionStep>(op, result, weights);
}

}  // namespace fluister::cpu
