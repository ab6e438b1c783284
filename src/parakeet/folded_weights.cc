#include "parakeet/folded_weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/memory.h"

namespace fluister::parakeet {
namespace {

constexpr float kBatchNormEpsilon = 1e-5f;

using ReadRows = std::function<void(int first_row, std::span<float> values)>;

class ComputedTensor final : public Tensor {
 public:
  ComputedTensor(std::string name, int rows, int columns, ReadRows read)
      : Tensor(std::move(name), rows, columns), read_(std::move(read)) {}

  void read_rows(int first_row, std::span<float> values) const override { read_(first_row, values); }

 private:
  ReadRows read_;
};

TensorPointer computed(const TensorPointer& source, int rows, int columns, ReadRows read) {
  return std::make_shared<ComputedTensor>(source->name(), rows, columns, std::move(read));
}

// `compute` returns at least `size` values, of which those from `first` on are used.
template <typename Compute>
TensorPointer computed_vector(const TensorPointer& source, int size, Compute compute, int first = 0) {
  return computed(source, 1, size, [compute = std::move(compute), first](int, std::span<float> values) {
    std::copy_n(compute().begin() + first, values.size(), values.begin());
  });
}

std::vector<float> sum_of(const TensorPointer& first, const TensorPointer& optional_second) {
  std::vector<float> sum = first->read_all();
  if (optional_second) std::ranges::transform(sum, optional_second->read_all(), sum.begin(), std::plus());
  return sum;
}

Affine outputs_of(const Affine& layer, int first, int count) {
  const auto& [weight, bias] = layer;
  const auto read = [weight = weight, first](int row, std::span<float> values) {
    weight->read_rows(first + row, values);
  };
  const auto read_bias = [bias = bias] { return bias->read_all(); };
  return {computed(weight, count, weight->columns(), read),
          bias ? computed_vector(bias, count, read_bias, first) : nullptr};
}

// From [channels][taps] to one row of [taps][channels], with a factor for each channel.
template <typename Factors>
TensorPointer taps_first(const TensorPointer& weight, const Factors& factors_of_channels) {
  return computed(weight, 1, weight->rows() * weight->columns(), [=](int, std::span<float> values) {
    const std::vector<float> stored = weight->read_all();
    const std::vector<float> factors = factors_of_channels();
    const std::size_t taps = weight->columns();
    for (std::size_t i = 0; i < stored.size(); ++i)
      values[i % taps * factors.size() + i / taps] = stored[i] * factors[i / taps];
  });
}

// The independent sums let the compiler vectorize it. `size` is a multiple of kWidthMultiple.
float dot(const float* first, const float* second, int size) {
  std::array<float, 32> sums{};
  for (int i = 0; i < size; i += std::ssize(sums)) {
    for (int chain = 0; chain < std::ssize(sums); ++chain) sums[chain] += first[i + chain] * second[i + chain];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0f);
}

}  // namespace

// The encodings of the distances from max_rows - 1 down to 1 - max_rows. They are computed at their first use.
class FoldedWeights::Sinusoids {
 public:
  Sinusoids(int max_rows, int width) : max_rows_(max_rows), width_(width) {}

  int distances() const { return 2 * max_rows_ - 1; }

  const float* row(std::ptrdiff_t index) const {
    std::call_once(once_, [this] {
      for (int distance = max_rows_ - 1; distance > -max_rows_; --distance) {
        for (int i = 0; i < width_; i += 2) {
          const double angle = distance * std::pow(10000.0, -static_cast<double>(i) / width_);
          values_.insert(values_.end(), {static_cast<float>(std::sin(angle)), static_cast<float>(std::cos(angle))});
        }
      }
    });
    return &values_[index * width_];
  }

 private:
  int max_rows_;
  int width_;
  mutable std::once_flag once_;
  mutable std::vector<float> values_;
};

FoldedWeights::FoldedWeights(const ParakeetCheckpoint& checkpoint, int max_rows)
    : checkpoint_(checkpoint), sinusoids_(std::make_shared<Sinusoids>(max_rows, checkpoint.dimensions.width)) {}

Affine FoldedWeights::layer(const std::string& name) const {
  const auto bias = checkpoint_.tensors.find(name + ".bias");
  return {checkpoint_.tensor(name + ".weight"), bias == checkpoint_.tensors.end() ? nullptr : bias->second};
}

Affine FoldedWeights::scaled(const std::string& name, float factor) const {
  const auto scale = [factor](const TensorPointer& tensor) -> TensorPointer {
    if (!tensor) return nullptr;
    return computed(tensor, tensor->rows(), tensor->columns(), [=](int row, std::span<float> values) {
      tensor->read_rows(row, values);
      for (float& value : values) value *= factor;
    });
  };
  const Affine stored = layer(name);
  return {scale(stored.weight), scale(stored.bias)};
}

Affine FoldedWeights::half(const std::string& name, int index) const {
  const Affine whole = layer(name);
  const int count = whole.weight->rows() / 2;
  return outputs_of(whole, index * count, count);
}

Affine FoldedWeights::depthwise(const std::string& name) const {
  const Affine stored = layer(name);
  return {taps_first(stored.weight, [channels = stored.weight->rows()] { return std::vector(channels, 1.0f); }),
          stored.bias};
}

Affine FoldedWeights::depthwise_with_norm(const std::string& block) const {
  const Affine stored = layer(block + "conv.depthwise_conv");
  const Affine norm = layer(block + "conv.norm");
  const auto read_factors = [gain = norm.weight, variance = checkpoint_.tensor(block + "conv.norm.running_var")] {
    std::vector<float> factors = gain->read_all();
    std::ranges::transform(factors, variance->read_all(), factors.begin(),
                           [](float factor, float spread) { return factor / std::sqrt(spread + kBatchNormEpsilon); });
    return factors;
  };
  const auto read_bias = [=, mean = checkpoint_.tensor(block + "conv.norm.running_mean")] {
    std::vector<float> bias = norm.bias->read_all();
    const std::vector<float> factors = read_factors();
    const std::vector<float> means = mean->read_all();
    const std::vector<float> own = stored.bias ? stored.bias->read_all() : std::vector<float>(bias.size());
    for (std::size_t i = 0; i < bias.size(); ++i) bias[i] += (own[i] - means[i]) * factors[i];
    return bias;
  };
  return {taps_first(stored.weight, read_factors), computed_vector(norm.bias, norm.bias->columns(), read_bias)};
}

Affine FoldedWeights::queries(const std::string& block) const {
  const Affine stored = layer(block + "self_attn.q_proj");
  const TensorPointer u = checkpoint_.tensor(block + "self_attn.bias_u");
  return {stored.weight,
          computed_vector(u, stored.weight->rows(), [u, bias = stored.bias] { return sum_of(u, bias); })};
}

Affine FoldedWeights::positions(const std::string& block) const {
  const TensorPointer projection = checkpoint_.tensor(block + "self_attn.relative_k_proj.weight");
  const TensorPointer u = checkpoint_.tensor(block + "self_attn.bias_u");
  const TensorPointer v = checkpoint_.tensor(block + "self_attn.bias_v");
  const int width = projection->columns();
  const int size = u->columns();
  const int distances = sinusoids_->distances();

  const auto read_weight = [=, sinusoids = sinusoids_](int first_row, std::span<float> values) {
    std::vector<float> weights(width);
    for (int row = first_row; !values.empty();) {
      const int count = std::min(distances - row % distances, static_cast<int>(values.size()) / size);
      for (int output = 0; output < size; ++output) {
        projection->read_rows(row / distances * size + output, weights);
        const float* encoding = sinusoids->row(row % distances);
        for (int i = 0; i < count; ++i, encoding += width)
          values[i * size + output] = dot(weights.data(), encoding, width);
      }
      row += count;
      values = values.subspan(static_cast<std::size_t>(count) * size);
    }
  };
  const auto read_bias = [=, sinusoids = sinusoids_](int, std::span<float> values) {
    std::vector<float> shift = v->read_all();
    std::ranges::transform(shift, u->read_all(), shift.begin(), std::minus());
    std::vector<float> weights(width);
    for (int head = 0; head < u->rows(); ++head) {
      std::vector<float> direction(width);
      for (int output = head * size; output < (head + 1) * size; ++output) {
        projection->read_rows(output, weights);
        for (int i = 0; i < width; ++i) direction[i] += shift[output] * weights[i];
      }
      for (int i = 0; i < distances; ++i)
        values[head * distances + i] = dot(direction.data(), sinusoids->row(i), width);
    }
  };
  const int rows = u->rows() * distances;
  return {computed(projection, rows, size, read_weight), computed(v, 1, rows, read_bias)};
}

Affine FoldedWeights::lstm(int index) const {
  const auto tensor = [&](const char* name) {
    return checkpoint_.tensor(fmt::format("decoder.lstm.{}_l{}", name, index));
  };
  const TensorPointer of_input = tensor("weight_ih");
  const int width = of_input->columns();
  const auto read = [=, of_output = tensor("weight_hh")](int row, std::span<float> values) {
    for (; !values.empty(); ++row, values = values.subspan(std::size_t{2} * width)) {
      of_input->read_rows(row, values.first(width));
      of_output->read_rows(row, values.subspan(width, width));
    }
  };
  const TensorPointer bias = tensor("bias_hh");
  const TensorPointer other_bias = checkpoint_.has_ggml_lstm ? nullptr : tensor("bias_ih");
  return {computed(of_input, 4 * width, 2 * width, read),
          computed_vector(bias, 4 * width, [=] { return sum_of(bias, other_bias); })};
}

TensorPointer FoldedWeights::token_logits() const {
  const Affine head = layer("joint.head");
  const int width = head.weight->columns();
  const int padded = round_up(width + 1, kWidthMultiple);
  return computed(head.weight, checkpoint_.dimensions.text_tokens + 1, padded, [=](int row, std::span<float> values) {
    const std::vector<float> bias = head.bias->read_all();
    std::ranges::fill(values, 0.0f);
    for (; !values.empty(); ++row, values = values.subspan(padded)) {
      head.weight->read_rows(row, values.first(width));
      values[width] = bias[row];
    }
  });
}

Affine FoldedWeights::duration_logits() const {
  const Dimensions& dimensions = checkpoint_.dimensions;
  return outputs_of(layer("joint.head"), dimensions.text_tokens + 1, static_cast<int>(dimensions.durations.size()));
}

}  // namespace fluister::parakeet
