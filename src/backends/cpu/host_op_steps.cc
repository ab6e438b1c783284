// The ops of the VAD and speaker networks. All their matrices come from pack_floats().

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "backends/cpu/step.h"

namespace fluister::cpu {
namespace {

// Multiplies `count` rows by `matrix`, a few tiles at a time, so that their inputs stay in the nearest caches.
// `gather(index, row)` writes one input row, and `finish(index, sums)` takes one result.
template <typename Gather, typename Finish>
void multiply_gathered(const Matrix& matrix, int count, Scratch& scratch, const Gather& gather, const Finish& finish) {
  constexpr int kBatch = 4 * kTileRows;
  const auto input_stride = static_cast<std::ptrdiff_t>(matrix.prepared_bytes() / sizeof(float));
  const Rows inputs = {scratch.prepared.reserve<float>(kBatch * input_stride), input_stride};
  const Rows sums = {scratch.rows.reserve<float>(kBatch * stride_for(matrix.columns())), stride_for(matrix.columns())};
  for (int first = 0; first < count; first += kBatch) {
    const int rows = std::min(kBatch, count - first);
    for (int row = 0; row < rows; ++row) gather(first + row, inputs[row]);
    matrix.multiply(reinterpret_cast<const std::byte*>(inputs.data), rows, {0, matrix.panels()}, sums);
    for (int row = 0; row < rows; ++row) finish(first + row, sums[row]);
  }
}

// `result` has room for whole panels.
void multiply_one_row(const Matrix& matrix, const float* row, float* result) {
  matrix.multiply(reinterpret_cast<const std::byte*>(row), 1, {0, matrix.panels()}, {result, 0});
}

// A matmul whose rows are the patches of the image (im2col).
class Conv2dStep final : public RowStep {
 public:
  Conv2dStep(const Conv2d& op, Value result, const Weights& weights)
      : RowStep(result), op_(op), channels_(op.channels()), matrix_(weights.matrix(op.weights.weight)) {}

  void run_slice(const Frame& frame, const Slice& slice) const override {
    const int outputs = matrix_.columns();
    const int columns = frame.width_of(result()) / outputs;
    const Rows input = frame.whole(op_.input);
    const int input_rows = frame.rows_of(op_.input);
    const int input_width = frame.width_of(op_.input);
    const int span = op_.columns.taps * channels_;
    const auto gather = [&](int index, float* patch) {
      const int start = op_.columns.source(index % columns, 0) * channels_;
      const Range inside = {std::max(start, 0), std::min(start + span, input_width)};
      for (int tap = 0; tap < op_.rows.taps; ++tap, patch += span) {
        const int source = op_.rows.source(slice.rows.begin + index / columns, tap);
        const bool is_padding = source < 0 || source >= input_rows || inside.size() <= 0;
        if (is_padding || inside.size() < span) std::fill_n(patch, span, 0.0f);
        if (!is_padding) std::copy_n(input[source] + inside.begin, inside.size(), patch + inside.begin - start);
      }
    };
    const Rows out = frame.part(result(), slice);
    const auto finish = [&](int index, float* sums) {
      const int row = index / columns;
      const int first = index % columns * outputs;
      if (op_.residual) {
        const float* added = frame.whole(*op_.residual)[slice.rows.begin + row] + first;
        for (int i = 0; i < outputs; ++i) sums[i] += added[i];
      }
      std::transform(sums, sums + outputs, out[row] + first, op_.activation);
    };
    multiply_gathered(matrix_, slice.rows.size() * columns, frame.workers.scratch[slice.thread], gather, finish);
  }

 private:
  Conv2d op_;
  int channels_;
  const Matrix& matrix_;
};

class DenseLayerStep final : public RowStep {
 public:
  DenseLayerStep(const DenseLayer& op, Value result, const Weights& weights)
      : RowStep(result),
        op_(op),
        gain_(weights.vector(op.norm.weight)),
        bias_(weights.vector(op.norm.bias)),
        matrix_(weights.matrix(op.weights.weight)) {}

  void run_slice(const Frame& frame, const Slice& slice) const override {
    const auto gather = [&](int row, float* joined) {
      float* next = joined;
      for (const Value input : op_.inputs)
        next = std::copy_n(frame.whole(input)[slice.rows.begin + row], frame.width_of(input), next);
      for (int i = 0, width = matrix_.depth(); i < width; ++i)
        joined[i] = std::max(joined[i] * gain_[i] + bias_[i], 0.0f);
    };
    const auto finish = [&](int row, const float* sums) {
      std::transform(sums, sums + matrix_.columns(), frame.part(result(), slice)[row], op_.activation);
    };
    multiply_gathered(matrix_, slice.rows.size(), frame.workers.scratch[slice.thread], gather, finish);
  }

 private:
  DenseLayer op_;
  const float* gain_;
  const float* bias_;
  const Matrix& matrix_;
};

// Adds the mean of each column, over those rows, to `totals`.
void add_column_means(Rows values, Range rows, std::span<float> totals) {
  std::vector<double> sums(totals.size());
  for (int row = rows.begin; row < rows.end; ++row) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += values[row][i];
  }
  for (std::size_t i = 0; i < sums.size(); ++i) totals[i] += static_cast<float>(sums[i] / rows.size());
}

class PooledNormStep final : public Step {
 public:
  PooledNormStep(const PooledNorm& op, Value result, const Weights& weights)
      : op_(op), result_(result), gain_(weights.vector(op.norm.weight)), bias_(weights.vector(op.norm.bias)) {}

  void run(const Frame& frame) override {
    const int rows = frame.rows_of(result_);
    const int width = frame.width_of(result_);
    const Rows out = frame.whole(result_);
    for (int row = 0; row < rows; ++row) {
      const Rows pooled = frame.whole(op_.input).from_row(row * op_.pool);
      std::copy_n(pooled[0], width, out[row]);
      for (int member = 1; member < op_.pool; ++member) {
        for (int i = 0; i < width; ++i) out[row][i] = std::max(out[row][i], pooled[member][i]);
      }
    }
    std::vector<float> means(width);
    add_column_means(out, {0, rows}, means);
    std::vector<double> squares(width);
    for (int row = 0; row < rows; ++row) {
      for (int i = 0; i < width; ++i) out[row][i] -= means[i];
      for (int i = 0; i < width; ++i) squares[i] += out[row][i] * out[row][i];
    }
    std::vector<float> factors(width);
    for (int i = 0; i < width; ++i)
      factors[i] = static_cast<float>(gain_[i] / std::sqrt(squares[i] / rows + kLayerNormEpsilon));
    const Rectifier activation = op_.activation;
    for (int row = 0; row < rows; ++row) {
      for (int i = 0; i < width; ++i) out[row][i] = activation(out[row][i] * factors[i] + bias_[i]);
    }
  }

 private:
  PooledNorm op_;
  Value result_;
  const float* gain_;
  const float* bias_;
};

class ContextGateStep final : public Step {
 public:
  ContextGateStep(const ContextGate& op, Value result, const Weights& weights)
      : op_(op),
        result_(result),
        reduce_(weights.matrix(op.reduce.weight)),
        expand_(weights.matrix(op.expand.weight)) {}

  void run(const Frame& frame) override {
    const int rows = frame.rows_of(result_);
    std::vector<float> overall(reduce_.depth());
    add_column_means(frame.whole(op_.context), {0, rows}, overall);
    std::vector<float> hidden(reduce_.panels() * kPanelColumns);
    std::vector<float> gates(expand_.panels() * kPanelColumns);
    const std::vector<float> ones(gates.size(), 1);
    for (int first = 0; first < rows; first += op_.segment_rows) {
      const Range segment = {first, std::min(rows, first + op_.segment_rows)};
      std::vector<float> mean = overall;
      add_column_means(frame.whole(op_.context), segment, mean);
      multiply_one_row(reduce_, mean.data(), hidden.data());
      std::ranges::transform(hidden, hidden.begin(), kRelu);
      multiply_one_row(expand_, hidden.data(), gates.data());
      frame.workers.kernels.apply_gates(ones.data(), gates.data(), static_cast<int>(gates.size()), gates.data());
      for (int row = segment.begin; row < segment.end; ++row) {
        const float* values = frame.whole(op_.input)[row];
        std::transform(values, values + expand_.columns(), gates.begin(), frame.whole(result_)[row], std::multiplies());
      }
    }
  }

 private:
  ContextGate op_;
  Value result_;
  const Matrix& reduce_;
  const Matrix& expand_;
};

class LstmStep final : public Step {
 public:
  LstmStep(const Lstm& op, Value result, const Weights& weights) : op_(op), result_(result), weights_(weights) {}

  void run(const Frame& frame) override {
    for (int direction = 0; direction < std::ssize(op_.directions); ++direction) run_direction(frame, direction);
  }

 private:
  void run_direction(const Frame& frame, int direction) const {
    const Matrix& from_input = weights_.matrix(op_.directions[direction].input.weight);
    const Matrix& from_hidden = weights_.matrix(op_.directions[direction].recurrent);
    const int rows = frame.rows_of(result_);
    const int units = op_.units();
    std::vector<float> zeros(2 * units);
    std::vector<float> recurrent(4 * units);
    float* hidden = frame.run.state.empty() ? zeros.data() : frame.run.state.data();
    const auto row_of = [&](int step) { return direction == 0 ? step : rows - 1 - step; };
    const auto gather = [&](int step, float* row) {
      std::copy_n(frame.whole(op_.input)[row_of(step)], from_input.depth(), row);
    };
    const auto finish = [&](int step, const float* gates) {
      multiply_one_row(from_hidden, hidden, recurrent.data());
      frame.workers.kernels.step_lstm(gates, recurrent.data(), units, hidden + units, hidden);
      std::copy_n(hidden, units, frame.whole(result_)[row_of(step)] + direction * units);
    };
    multiply_gathered(from_input, rows, frame.workers.scratch[0], gather, finish);
  }

  Lstm op_;
  Value result_;
  const Weights& weights_;
};

}  // namespace

std::unique_ptr<RowStep> make_step(const Conv2d& op, Value result, const Weights& weights) {
  return std::make_unique<Conv2dStep>(op, result, weights);
}

std::unique_ptr<RowStep> make_step(const DenseLayer& op, Value result, const Weights& weights) {
  return std::make_unique<DenseLayerStep>(op, result, weights);
}

std::unique_ptr<Step> make_step(const PooledNorm& op, Value result, const Weights& weights) {
  return std::make_unique<PooledNormStep>(op, result, weights);
}

std::unique_ptr<Step> make_step(const ContextGate& op, Value result, const Weights& weights) {
  return std::make_unique<ContextGateStep>(op, result, weights);
}

std::unique_ptr<Step> make_step(const Lstm& op, Value result, const Weights& weights) {
  return std::make_unique<LstmStep>(op, result, weights);
}

}  // namespace fluister::cpu
