#pragma once

#include <span>
#include <utility>
#include <vector>

#include "backends/cpu/workers.h"

namespace fluister::cpu {

// Which consecutive frames each row stands for, while neighbours are being joined.
class FrameSpans {
 public:
  // A row for each frame.
  void reset(int frames);

  int rows() const { return static_cast<int>(starts_.size()) - 1; }
  int frames() const { return starts_.back(); }
  bool has_joined() const { return !starts_.empty() && rows() < frames(); }
  Range frames_of(int row) const { return {starts_[row], starts_[row + 1]}; }

  void join_equal_rows(Rows values, int width);
  // The cheapest pairs first, as MergeRows says, until either limit is reached. `distances` are squared, from each row
  // but the last to the next.
  void join_closest_pairs(std::span<const float> distances, float highest_cost, int most_pairs);

  // Fills `out` with the mean over the frames of `row`. `earlier` has the rows from before the last join.
  void average(int row, Rows earlier, std::span<float> out) const;

 private:
  void apply_joins();

  std::vector<int> starts_;  // The first frame of each row, and then their end.
  std::vector<int> earlier_starts_;
  std::vector<int> first_earlier_row_;  // Of each row, and then their end.
  std::vector<char> joins_next_;
  std::vector<std::pair<float, int>> costs_;
};

float squared_distance(const float* first, const float* second, int size);

}  // namespace fluister::cpu
