// Each task is one head of one group. It packs that head's keys and values, and then takes a tile of queries at a time.
// The scores of the positions are a matmul with the few panels of the position table that the tile can reach. Each row
// reads its own shifted part of that product.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backends/cpu/step.h"
#include "base/errors.h"

namespace fluister::cpu {
namespace {

struct HeadOfGroup {
  Rows keys;
  Rows values;
  int rows;
  int size;

  int padded_rows() const { return round_up(rows, kBlockDepth); }
};

// Both classes below keep their packed keys and values in `scratch.rows`. score() writes the dot products of a tile of
// queries with the keys. weigh() takes scores that are base-2 exponents, and writes the attention's result.
class FloatKeysAndValues {
 public:
  FloatKeysAndValues(const HeadOfGroup& head, const Kernels& kernels, Scratch& scratch)
      : head_(head),
        kernels_(kernels),
        keys_{scratch.rows.reserve<float>(head.size * stride_for(head.rows)), stride_for(head.rows)} {
    for (int i = 0; i < head.size; ++i) {
      for (int row = 0; row < keys_.stride; ++row) keys_[i][row] = row < head.rows ? head.keys[row][i] : 0;
    }
  }

  void score(Rows queries, int count, Rows scores) const {
    multiply(queries, count, keys_, {head_.size, head_.rows}, scores);
  }

  void weigh(Rows scores, int count, Rows out) const {
    float sums[kTileRows];
    for (int row = 0; row < count; ++row) sums[row] = kernels_.exponentiate(scores[row], head_.padded_rows(), 1);
    multiply(scores, count, head_.values, {head_.rows, head_.size}, out);
    for (int row = 0; row < count; ++row) {
      for (int i = 0; i < head_.size; ++i) out[row][i] /= sums[row];
    }
  }

 private:
  void multiply(Rows left, int count, Rows right, Shape shape, Rows out) const {
    kernels_.multiply_floats({left.data, left.stride, count, right.data, right.stride, shape.rows, nullptr, 0, out.data,
                              out.stride, divide_up(shape.width, kPanelColumns), kPanelColumns});
  }

  HeadOfGroup head_;
  const Kernels& kernels_;
  Rows keys_;  // Transposed.
};

// The mean key and the mean value are subtracted before quantization. The softmax cancels the first, and weigh() adds
// the second back.
class Int8KeysAndValues {
 public:
  Int8KeysAndValues(const HeadOfGroup& head, const Kernels& kernels, Scratch& scratch)
      : head_(head),
        kernels_(kernels),
        scratch_(scratch),
        key_blocks_(round_up(head.size, kRotationSize) / kBlockDepth),
        value_blocks_(head.padded_rows() / kBlockDepth) {
    const std::size_t key_panel_bytes = key_blocks_ * kPanelBlockBytes + kPanelScaleBytes;
    const std::size_t key_bytes = divide_up(head.rows, kPanelColumns) * key_panel_bytes;
    const std::size_t value_bytes = head.size / kPanelColumns * value_blocks_ * kValuePanelBytes;
    const std::size_t floats = static_cast<std::size_t>(head.padded_rows() + 1) * head.size;
    keys_ = scratch.rows.reserve<std::uint8_t>(key_bytes + value_bytes + floats * sizeof(float));
    values_ = keys_ + key_bytes;
    mean_ = reinterpret_cast<float*>(values_ + value_bytes);
    blocks_ = scratch.blocks.reserve<Block>(kTileRows * std::max(key_blocks_, value_blocks_));

    const Rows centred = {mean_ + head.size, head.size};
    centre(head.keys, centred);
    for (int row = 0; row < round_up(head.rows, kPanelColumns); ++row) {
      quantize(centred[row], kernels.fine_rounding.weights, blocks_);
      put_column({blocks_, blocks_ + key_blocks_}, kernels.weight_offset, row % kPanelColumns,
                 keys_ + row / kPanelColumns * key_panel_bytes);
    }
    centre(head.values, centred);
    std::uint8_t* panel = values_;
    for (int column = 0; column < head.size; column += kPanelColumns) {
      for (int block = 0; block < value_blocks_; ++block, panel += kValuePanelBytes)
        kernels.quantize_values(centred[block * kBlockDepth] + column, centred.stride, panel);
    }
  }

  void score(Rows queries, int count, Rows scores) const {
    const Limits& limits = kernels_.fine_rounding.activations;
    for (int row = 0; row < count; ++row) quantize(queries[row], limits, blocks_ + row * key_blocks_);
    kernels_.multiply_int8({.rows = blocks_,
                            .row_count = count,
                            .blocks = key_blocks_,
                            .panels = keys_,
                            .panel_count = divide_up(head_.rows, kPanelColumns),
                            .out = scores.data,
                            .out_stride = scores.stride,
                            .accumulator_steps = limits.accumulator_steps});
  }

  void weigh(Rows scores, int count, Rows out) const {
    const int padded = head_.padded_rows();
    float sums[kTileRows];
    for (int row = 0; row < count; ++row) {
      sums[row] = kernels_.exponentiate_to_int8(scores[row], padded, kernels_.largest(scores[row], padded),
                                                blocks_ + row * value_blocks_);
    }
    kernels_.weigh_values({.rows = blocks_,
                           .row_count = count,
                           .blocks = value_blocks_,
                           .panels = values_,
                           .panel_count = head_.size / kPanelColumns,
                           .out = out.data,
                           .out_stride = out.stride});
    for (int row = 0; row < count; ++row) {
      const float factor = 1 / sums[row];
      for (int i = 0; i < head_.size; ++i) out[row][i] = out[row][i] * factor + mean_[i];
    }
  }

 private:
  static constexpr std::size_t kValuePanelBytes = kPanelBlockBytes + kPanelScaleBytes;

  void centre(Rows rows, Rows out) const {
    const int size = head_.size;
    std::fill_n(mean_, size, 0.0f);
    for (int row = 0; row < head_.rows; ++row) {
      for (int i = 0; i < size; ++i) mean_[i] += rows[row][i];
    }
    for (int i = 0; i < size; ++i) mean_[i] /= static_cast<float>(head_.rows);
    for (int row = 0; row < head_.rows; ++row) {
      for (int i = 0; i < size; ++i) out[row][i] = rows[row][i] - mean_[i];
    }
    std::fill(out[head_.rows], out[head_.padded_rows()], 0.0f);
  }

  void quantize(const float* row, const Limits& limits, Block* out) const {
    kernels_.quantize(rotated(kernels_, row, head_.size, scratch_).data(), key_blocks_ * kBlockDepth, limits, out);
  }

  HeadOfGroup head_;
  const Kernels& kernels_;
  Scratch& scratch_;
  int key_blocks_;
  int value_blocks_;
  std::uint8_t* keys_;
  std::uint8_t* values_;
  float* mean_;
  Block* blocks_;
};

class RelativeAttentionStep final : public Step {
 public:
  RelativeAttentionStep(RelativeAttention op, Value result, const Weights& weights)
      : op_(std::move(op)), result_(result), positions_(weights.matrix(op_.positions.weight)) {}

  void run(const Frame& frame) override {
    const std::span groups = frame.run.groups;
    const int heads = frame.width_of(result_) / op_.head_size();
    frame.workers.pool.for_each(static_cast<int>(groups.size()) * heads, [&](int task, int thread) {
      throw_if_cancelled(frame.run.cancellation);
      Range rows = {0, 0};
      for (const RowGroup& group : groups.first(task / heads + 1)) rows = {rows.end, rows.end + group.rows};
      Scratch& scratch = frame.workers.scratch[thread];
      frame.workers.precision == Precision::int8 ? attend<Int8KeysAndValues>(frame, rows, task % heads, scratch)
                                                 : attend<FloatKeysAndValues>(frame, rows, task % heads, scratch);
    });
  }

 private:
  template <typename Packed>
  void attend(const Frame& frame, Range group, int head_index, Scratch& scratch) const {
    const int size = op_.head_size();
    const auto part_of = [&](Value value) {
      return frame.whole(value).from_row(group.begin).from_column(head_index * size);
    };
    const HeadOfGroup head = {part_of(op_.source.keys), part_of(op_.source.values), group.size(), size};
    const Packed packed(head, frame.workers.kernels, scratch);

    const std::ptrdiff_t score_stride = stride_for(head.padded_rows());
    const std::ptrdiff_t position_stride = stride_for(positions_.columns());
    const std::size_t query_bytes = positions_.prepared_bytes();
    auto* memory = scratch.prepared.reserve<float>(kTileRows * (score_stride + position_stride + query_bytes));
    const Rows scores = {memory, score_stride};
    const Rows position_scores = {scores[kTileRows], position_stride};
    auto* prepared = reinterpret_cast<std::byte*>(position_scores[kTileRows]);
    const float factor = std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(size));

    for (int first = 0; first < head.rows; first += kTileRows) {
      const int count = std::min(kTileRows, head.rows - first);
      const Rows queries = part_of(op_.queries).from_row(first);
      packed.score(queries, count, scores);
      for (int row = 0; row < count; ++row) positions_.prepare(queries[row], prepared + row * query_bytes, scratch);
      positions_.multiply(prepared, count,
                          {op_.position_of(head_index, first + count - 1, 0) / kPanelColumns,
                           op_.position_of(head_index, first, head.rows - 1) / kPanelColumns + 1},
                          position_scores);
      for (int row = 0; row < count; ++row) {
        float* own = scores[row];
        const float* added = position_scores[row] + op_.position_of(head_index, first + row, 0);
        for (int key = 0; key < head.rows; ++key) own[key] = (own[key] + added[key]) * factor;
        std::fill(own + head.rows, own + head.padded_rows(), kHidden);
      }
      packed.weigh(scores, count, part_of(result_).from_row(first));
    }
  }

  RelativeAttention op_;
  Value result_;
  const Matrix& positions_;
};

}  // namespace

std::unique_ptr<Step> make_step(const RelativeAttention& op, Value result, const Weights& weights) {
  return std::make_unique<RelativeAttentionStep>(op, result, weights);
}

}  // namespace fluister::cpu
