#pragma once

#include <span>
#include <utility>
#include <vector>

#include "backends/cpu/workers.h"

namespace fluister::cpu {

// Tracks which consecutive frames each row represents, while neighbouring rows are being merged.
class FrameSpans {
 public:
  // Starts again with one row for each frame.
  void reset(int frames);

  int rows() const { return static_cast<int>(starts_.size()) - 1; }
  int frames() const { return starts_.back(); }
  bool has_joined() const { return !starts_.empty() && rows() < frames(); }
  Range frames_of(int row) const { return {starts_[row], starts_[row + 1]}; }

  void join_equal_rows(Rows values, int width);
  // Joins the cheapest pairs first, as MergeRows specifies, until either limit is reached. `distances` has the squared
  // distance from each row but the last to the next row.
  void join_closest_pairs(std::span<const float> distances, float highest_cost, int most_pairs);

  // Fills `out` with the mean over the frames of `row`. `earlier` holds the rows as they were before the last join.
  void average(int row, Rows earlier, std::span<float> out) const;

 private:
  void apply_joins();

  std::vector<int> starts_;  // The first frame of each row, followed by the total number of frames.
  std::vector<int> earlier_starts_;
  std::vector<int> first_earlier_row_;  // For each row, its first row before the last join; then their total.
  std::vector<char> joins_next_;
  std::vector<std::pair<float, int>> costs_;
};

float squared_distance(const float* first, const float* second, int size);

}  // namespace fluister::cpu
