#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/cpu/step.h"

namespace fluister::cpu {
namespace {

// Decides which rows to merge. All later steps of the run compute only the distinct rows.
class JoinStep final : public Step {
 public:
  JoinStep(const MergeRows& op, Value result) : op_(op), result_(result) {}

  void run(const Frame& frame) override {
    const int rows = frame.rows_of(op_.input);
    if (!frame.spans.has_joined()) frame.spans.reset(rows);
    if (op_.highest_cost == 0) {
      frame.spans.join_equal_rows(frame.whole(op_.input), frame.width_of(op_.input));
    } else {
      find_gains(frame);
      measure_distances(frame);
      frame.spans.join_closest_pairs(distances_, op_.highest_cost, rows);
    }
    std::ranges::fill(frame.live_rows.subspan(static_cast<std::size_t>(result_)), frame.spans.rows());
  }

 private:
  // Finds the layer norm gains for which the squared distance between two normalized rows is their mean squared
  // difference, in units of each channel's standard deviation.
  void find_gains(const Frame& frame) {
    const int width = frame.width_of(op_.input);
    gains_.assign(width, 1);
    for (std::vector<float>* values : {&zeros_, &sums_, &squares_}) values->assign(width, 0);
    auto* normed = frame.workers.scratch[0].rows.reserve<float>(width);
    float count = 0;
    for (int row = 0; row < frame.rows_of(op_.input); row += MergeRows::kSampleStep, ++count) {
      frame.workers.kernels.layer_norm(frame.whole(op_.input)[row], gains_.data(), zeros_.data(), width, normed);
      for (int i = 0; i < width; ++i) {
        sums_[i] += normed[i];
        squares_[i] += normed[i] * normed[i];
      }
    }
    for (int i = 0; i < width; ++i) {
      const float variance = (squares_[i] - sums_[i] * sums_[i] / count) / count;
      gains_[i] = 1 / std::sqrt(std::max(variance, MergeRows::kMinVariance) * static_cast<float>(width));
    }
  }

  void measure_distances(const Frame& frame) {
    const Rows input = frame.whole(op_.input);
    const int width = frame.width_of(op_.input);
    distances_.resize(frame.rows_of(op_.input) - 1);
    for_each_slice(frame.workers, static_cast<int>(distances_.size()), [&](const Slice& slice) {
      auto* normed = frame.workers.scratch[slice.thread].rows.reserve<float>(2 * width);
      float* before = normed + width;
      for (int row = slice.rows.begin; row <= slice.rows.end; ++row, std::swap(normed, before)) {
        frame.workers.kernels.layer_norm(input[row], gains_.data(), zeros_.data(), width, normed);
        if (row > slice.rows.begin) distances_[row - 1] = squared_distance(before, normed, width);
      }
    });
  }

  MergeRows op_;
  Value result_;
  std::vector<float> distances_;
  std::vector<float> gains_, zeros_, sums_, squares_;  // For each channel.
};

class AverageStep final : public RowStep {
 public:
  AverageStep(Value input, Value result) : RowStep(result), input_(input) {}

  void run_slice(const Frame& frame, const Slice& slice) const override {
    const Rows out = frame.part(result(), slice);
    for (int row = 0; row < slice.rows.size(); ++row) {
      frame.spans.average(slice.rows.begin + row, frame.whole(input_), std::span(out[row], frame.width_of(input_)));
    }
  }

 private:
  Value input_;
};

}  // namespace

MergeSteps make_steps(const MergeRows& op, Value result) {
  return {std::make_unique<JoinStep>(op, result), std::make_unique<AverageStep>(op.input, result)};
}

}  // namespace fluister::cpu
