#include "backends/reference/conformer.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/memory.h"

namespace fluister::reference {
namespace {

using Image = std::vector<Rows>;  // [row][column][channel]

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// `product` gives one term of an output channel, from one tap of the kernel and the input element under it.
Image convolve_with_stride(const Image& image, const Row& bias,
                           const std::function<double(int channel, int tap, const Row& element)>& product) {
  const int rows = static_cast<int>(image.size());
  const int columns = static_cast<int>(image.front().size());
  Image result(divide_up(rows, 2), Rows(divide_up(columns, 2), bias));
  for (int row = 0; row < std::ssize(result); ++row) {
    for (int column = 0; column < std::ssize(result[row]); ++column) {
      for (int channel = 0; channel < std::ssize(bias); ++channel) {
        double sum = bias[channel];
        for (int tap = 0; tap < Subsample::kTaps; ++tap) {
          const int y = 2 * row + tap / 3 - 1;
          const int x = 2 * column + tap % 3 - 1;
          if (y >= 0 && y < rows && x >= 0 && x < columns) sum += product(channel, tap, image[y][x]);
        }
        result[row][column][channel] = static_cast<float>(sum);
      }
    }
  }
  return result;
}

void for_each_element(Image& image, const std::function<void(Row&)>& change) {
  for (Rows& row : image) std::ranges::for_each(row, change);
}

void apply_relu(Row& element) {
  for (float& value : element) value = std::max(value, 0.0f);
}

}  // namespace

double silu(double x) { return x * sigmoid(x); }

Rows subsampled(const Subsample& op, const Rows& input) {
  const std::size_t channels = op.channels();
  Image image;
  for (const Row& row : input) {
    image.emplace_back();
    for (const float value : row) image.back().push_back({value});
  }
  const Row first = op.first.weight->read_all();
  image = convolve_with_stride(image, op.first.bias->read_all(), [&](int channel, int tap, const Row& element) {
    return static_cast<double>(first[channel * Subsample::kTaps + tap]) * element.front();
  });
  for_each_element(image, apply_relu);
  for (const Subsample::Separable& layer : op.others) {
    const Row depthwise = layer.depthwise.weight->read_all();
    image =
        convolve_with_stride(image, layer.depthwise.bias->read_all(), [&](int channel, int tap, const Row& element) {
          return static_cast<double>(depthwise[tap * channels + channel]) * element[channel];
        });
    const Row weight = layer.pointwise.weight->read_all();
    const Row bias = layer.pointwise.bias->read_all();
    for_each_element(image, [&](Row& element) {
      const Row before = element;
      for (std::size_t i = 0; i < channels; ++i)
        element[i] = static_cast<float>(dot(before.data(), &weight[i * channels], channels) + bias[i]);
      apply_relu(element);
    });
  }
  Rows result;
  for (const Rows& row : image) {
    result.emplace_back();
    for (std::size_t channel = 0; channel < channels; ++channel) {
      for (const Row& element : row) result.back().push_back(element[channel]);
    }
  }
  return result;
}

Rows convolved(const GatedConvolution& op, std::span<const Row> input, std::span<const Row> gates) {
  const Row weight = op.weights.weight->read_all();
  const Row bias = op.weights.bias->read_all();
  Rows result(input.size(), bias);
  for (int row = 0; row < std::ssize(input); ++row) {
    for (std::size_t channel = 0; channel < bias.size(); ++channel) {
      double sum = bias[channel];
      for (int tap = 0; tap < op.taps(); ++tap) {
        const int source = row + tap - op.taps() / 2;
        if (source < 0 || source >= std::ssize(input)) continue;
        sum += sigmoid(gates[source][channel]) * input[source][channel] * weight[tap * bias.size() + channel];
      }
      result[row][channel] = static_cast<float>(silu(sum));
    }
  }
  return result;
}

Rows attended(const RelativeAttention& op, std::span<const Row> queries, std::span<const Row> keys,
              std::span<const Row> values) {
  const int rows = static_cast<int>(queries.size());
  const std::size_t size = op.head_size();
  const Row biases = op.positions.bias->read_all();
  Rows result(rows, Row(queries.front().size()));
  for (int head = 0; head * size < queries.front().size(); ++head) {
    const int first_position = op.position_of(head, rows - 1, 0);
    Row positions((2 * rows - 1) * size);
    op.positions.weight->read_rows(first_position, positions);
    for (int row = 0; row < rows; ++row) {
      const float* query = &queries[row][head * size];
      std::vector<double> weights(rows);
      for (int key = 0; key < rows; ++key) {
        const int position = op.position_of(head, row, key);
        weights[key] = (dot(query, &keys[key][head * size], size) +
                        dot(query, &positions[(position - first_position) * size], size) + biases[position]) /
                       std::sqrt(size);
      }
      const double largest = std::ranges::max(weights);
      for (double& weight : weights) weight = std::exp(weight - largest);
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (std::size_t channel = head * size; channel < (head + 1) * size; ++channel) {
        double sum = 0;
        for (int key = 0; key < rows; ++key) sum += weights[key] * values[key][channel];
        result[row][channel] = static_cast<float>(sum / total);
      }
    }
  }
  return result;
}

}  // namespace fluister::reference
