#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "backends/cpu/head_cache.h"
#include "backends/cpu/weights.h"
#include "backends/cpu/workers.h"
#include "graph/run.h"

namespace fluister::cpu {

// A range of rows of a stage, and the thread that computes them.
struct Slice {
  Range rows;
  int thread;
  int transient_row;  // The row at which this slice starts in transient buffers.
};

// Where a node's value is stored.
struct Place {
  Rows rows;
  int width;
  bool transient;
};

// The state of one run of a program, which is passed to each step.
struct Frame {
  const Run& run;
  Workers& workers;
  std::span<const Place> places;
  std::span<int> live_rows;  // For each node. After a merge, this counts only the distinct rows.
  FrameSpans& spans;         // The frames that each distinct row represents.

  int rows_of(Value value) const { return live_rows[static_cast<std::size_t>(value)]; }
  int width_of(Value value) const { return places[static_cast<std::size_t>(value)].width; }
  Rows whole(Value value) const { return places[static_cast<std::size_t>(value)].rows; }

  Rows part(Value value, const Slice& slice) const {
    const Place& place = places[static_cast<std::size_t>(value)];
    return place.rows.from_row(place.transient ? slice.transient_row : slice.rows.begin);
  }
};

// Computes one node, or a few nodes that share work.
class Step {
 public:
  virtual ~Step() = default;

  // Computes all rows, on all threads.
  virtual void run(const Frame& frame) = 0;
};

// A step that can also compute any range of rows independently.
class RowStep : public Step {
 public:
  explicit RowStep(Value result) : result_(result) {}
  Value result() const { return result_; }

  void run(const Frame& frame) override;
  virtual void run_slice(const Frame& frame, const Slice& slice) const = 0;

 private:
  Value result_;
};

// Calls `body(slice)` for parts of `rows`. It is meant for light work, so a thread gets several rows.
template <typename Body>
void for_each_slice(Workers& workers, int rows, const Body& body) {
  constexpr int kMinRows = 3;
  const int parts = std::min(workers.pool.size(), divide_up(rows, kMinRows));
  workers.pool.for_each(parts, [&](int index, int thread) {
    const Range part = Range{0, rows}.part(index, parts);
    body(Slice{part, thread, part.begin});
  });
}

inline void RowStep::run(const Frame& frame) {
  for_each_slice(frame.workers, frame.rows_of(result_), [&](const Slice& slice) { run_slice(frame, slice); });
}

std::unique_ptr<RowStep> make_step(const Input& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const Embed& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const LayerNorm& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const TakeRows& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const Conv1d& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const Subsample& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const GatedConvolution& op, Value result, const Weights& weights);

std::unique_ptr<RowStep> make_step(const Conv2d& op, Value result, const Weights& weights);
std::unique_ptr<RowStep> make_step(const DenseLayer& op, Value result, const Weights& weights);

// These run on one thread.
std::unique_ptr<Step> make_step(const PooledNorm& op, Value result, const Weights& weights);
std::unique_ptr<Step> make_step(const ContextGate& op, Value result, const Weights& weights);
std::unique_ptr<Step> make_step(const Lstm& op, Value result, const Weights& weights);

// One step for consecutive linear nodes with the same input, which is then quantized only once. Their results start at
// `first_result`.
std::unique_ptr<RowStep> make_step(std::span<const Linear> ops, Value first_result, const Weights& weights);

// `working_cache` holds the keys and values if the op's source is a pair of values. Otherwise it is null.
std::unique_ptr<Step> make_step(const Attention& op, Value result, std::shared_ptr<HeadCache> working_cache);
std::unique_ptr<Step> make_step(const Store& op);
// One step for a store in a self-attention cache and the attention to that layer of it.
std::unique_ptr<Step> make_step(const Store& store, const Attention& attention, Value result);
std::unique_ptr<Step> make_step(const AttentionScores& op, Value result);
std::unique_ptr<Step> make_step(const RelativeAttention& op, Value result, const Weights& weights);

struct MergeSteps {
  std::unique_ptr<Step> join;
  std::unique_ptr<RowStep> average;
};
MergeSteps make_steps(const MergeRows& op, Value result);

}  // namespace fluister::cpu
