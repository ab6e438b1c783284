#include "backends/reference/host_ops.h"

#include <algorithm>
#include <cmath>

namespace fluister::reference {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

class LinearLayer {
 public:
  explicit LinearLayer(const Affine& layer)
      : weight_(layer.weight->read_all()), bias_(layer.bias ? layer.bias->read_all() : Row(layer.weight->rows())) {}

  Row operator()(const Row& input, Rectifier activation = kIdentity) const {
    Row result = bias_;
    for (std::size_t i = 0; i < result.size(); ++i)
      result[i] =
          activation(static_cast<float>(result[i] + dot(input.data(), &weight_[i * input.size()], input.size())));
    return result;
  }

 private:
  Row weight_;
  Row bias_;
};

double column_mean(std::span<const Row> rows, std::size_t column) {
  double sum = 0;
  for (const Row& row : rows) sum += row[column];
  return sum / static_cast<double>(rows.size());
}

Row patch_at(const Conv2d& op, const Rows& input, int row, int column) {
  const int channels = op.channels();
  Row patch;
  for (int row_tap = 0; row_tap < op.rows.taps; ++row_tap) {
    const int y = op.rows.source(row, row_tap);
    for (int i = 0; i < op.columns.taps * channels; ++i) {
      const int x = op.columns.source(column, 0) * channels + i;
      patch.push_back(y >= 0 && y < std::ssize(input) && x >= 0 && x < std::ssize(input[y]) ? input[y][x] : 0);
    }
  }
  return patch;
}

}  // namespace

Rows compute(const Conv2d& op, const Rows& input, const Rows* residual) {
  const LinearLayer layer(op.weights);
  Rows result(op.rows.outputs(static_cast<int>(input.size())));
  const int columns = op.columns.outputs(static_cast<int>(input[0].size()) / op.channels());
  for (int row = 0; row < std::ssize(result); ++row) {
    for (int column = 0; column < columns; ++column) {
      for (const float sum : layer(patch_at(op, input, row, column)))
        result[row].push_back(op.activation(sum + (residual ? (*residual)[row][result[row].size()] : 0)));
    }
  }
  return result;
}

Rows compute(const DenseLayer& op, Rows inputs) {
  const LinearLayer layer(op.weights);
  const Row gain = op.norm.weight->read_all();
  const Row bias = op.norm.bias->read_all();
  for (Row& row : inputs) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = kRelu(row[i] * gain[i] + bias[i]);
    row = layer(row, op.activation);
  }
  return inputs;
}

Rows compute(const PooledNorm& op, const Rows& input) {
  const Row gain = op.norm.weight->read_all();
  const Row bias = op.norm.bias->read_all();
  Rows result(input.size() / op.pool, Row(gain.size(), -HUGE_VALF));
  for (std::size_t i = 0; i < gain.size(); ++i) {
    for (std::size_t row = 0; row < result.size() * op.pool; ++row)
      result[row / op.pool][i] = std::max(result[row / op.pool][i], input[row][i]);
    const double mean = column_mean(result, i);
    double variance = 0;
    for (const Row& row : result) variance += (row[i] - mean) * (row[i] - mean) / static_cast<double>(result.size());
    for (Row& row : result)
      row[i] = op.activation(
          static_cast<float>((row[i] - mean) / std::sqrt(variance + kLayerNormEpsilon) * gain[i] + bias[i]));
  }
  return result;
}

Rows compute(const ContextGate& op, Rows input, const Rows& context) {
  const LinearLayer reduce(op.reduce);
  const LinearLayer expand(op.expand);
  for (std::size_t first = 0; first < input.size(); first += op.segment_rows) {
    const std::size_t rows = std::min<std::size_t>(op.segment_rows, input.size() - first);
    Row mean(context[0].size());
    for (std::size_t i = 0; i < mean.size(); ++i)
      mean[i] = static_cast<float>(column_mean(context, i) + column_mean(std::span(context).subspan(first, rows), i));
    const Row gates = expand(reduce(mean, kRelu));
    for (Row& row : std::span(input).subspan(first, rows)) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = static_cast<float>(row[i] * logistic(gates[i]));
    }
  }
  return input;
}

Rows compute(const Lstm& op, const Rows& input, std::span<float> state) {
  const std::size_t units = op.units();
  Rows result(input.size());
  for (const Lstm::Direction& direction : op.directions) {
    const LinearLayer from_input(direction.input);
    const LinearLayer from_hidden({direction.recurrent});
    Row zeros(2 * units);
    const std::span<float> hidden = (state.empty() ? zeros : state).first(units);
    const std::span<float> cell = (state.empty() ? zeros : state).last(units);
    for (std::size_t step = 0; step < input.size(); ++step) {
      const std::size_t row = &direction == op.directions.data() ? step : input.size() - 1 - step;
      const Row first = from_input(input[row]);
      const Row second = from_hidden(Row(hidden.begin(), hidden.end()));
      for (std::size_t i = 0; i < units; ++i) {
        const auto gate = [&](std::size_t number) {
          return double{first[number * units + i]} + second[number * units + i];
        };
        cell[i] = static_cast<float>(logistic(gate(1)) * cell[i] + logistic(gate(0)) * std::tanh(gate(2)));
        hidden[i] = static_cast<float>(logistic(gate(3)) * std::tanh(double{cell[i]}));
        result[row].push_back(hidden[i]);
      }
    }
  }
  return result;
}

}  // namespace fluister::reference
