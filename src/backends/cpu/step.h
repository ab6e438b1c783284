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

// Some rows of a stage, and the thread that computes them.
struct Slice {
  Range rows;
  int thread;
  int transient_row;  // Where they lie in transient buffers.
};

// Where a node's value lives.
struct Place {
  Rows rows;
  int width;
  bool transient;
};

// One run of a program, as its steps see it.
struct Frame {
  const Run& run;
  Workers& workers;
  std::span<const Place> places;
  std::span<int> live_rows;  // After a merge, only the distinct ones.
  FrameSpans& spans;         // What those stand for.

  int rows_of(Value value) const { return live_rows[static_cast<std::size_t>(value)]; }
  int width_of(Value value) const { return places[static_cast<std::size_t>(value)].width; }
  Rows whole(Value value) const { return places[static_cast<std::size_t>(value)].rows; }

  Rows part(Value value, const Slice& slice) const {
    const Place& place = places[static_cast<std::size_t>(value)];
    return place.rows.from_row(place.transient ? slice.transient_row : slice.rows.begin);
  }
};

// The work of one node, or of a few that share it.
class Step {
 public:
  virtual ~Step() = default;

  // Computes all rows, on all threads.
  virtual void run(const Frame& frame) = 0;
};

// A step that can also compute any few rows by themselves.
class RowStep : public Step {
 public:
  explicit RowStep(Value result) : result_(result) {}
  Value result() const { return result_; }

  void run(const Frame& frame) override;
  virtual void run_slice(const Frame& frame, const Slice& slice) const = 0;

 private:
  Value result_;
};

// Calls `body(slice)` for parts of `rows`, on as many threads as pay off for light work.
template <typename Body>
void for_each_slice(Workers& workers, int rows, const Body& body) {
  const int parts = std::min(workers.pool.size(), divide_up(rows, kTileRows));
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

// Consecutive nodes that read one input, which is then prepared once. Their results start at `first_result`.
std::unique_ptr<RowStep> make_step(std::span<const Linear> ops, Value first_result, const Weights& weights);

// `working_cache` takes the keys and values when they come from values; otherwise it is null.
std::unique_ptr<Step> make_step(const Attention& op, Value result, std::shared_ptr<HeadCache> working_cache);
std::unique_ptr<Step> make_step(const Store& op);
std::unique_ptr<Step> make_step(const AttentionScores& op, Value result);

struct MergeSteps {
  std::unique_ptr<Step> join;
  std::unique_ptr<RowStep> average;
};
MergeSteps make_steps(const MergeRows& op, Value result);

}  // namespace fluister::cpu
