#include "backends/cpu/frame_spans.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace fluister::cpu {

void FrameSpans::reset(int frames) {
  starts_.resize(frames + 1);
  std::iota(starts_.begin(), starts_.end(), 0);
}

void FrameSpans::join_equal_rows(Rows values, int width) {
  joins_next_.assign(rows(), 0);
  for (int row = 0; row + 1 < rows(); ++row)
    joins_next_[row] = std::equal(values[row], values[row] + width, values[row + 1]) ? 1 : 0;
  apply_joins();
}

void FrameSpans::join_closest_pairs(std::span<const float> distances, float highest_cost, int most_pairs) {
  costs_.clear();
  for (int row = 0; row + 1 < rows(); ++row) {
    const auto first = static_cast<float>(frames_of(row).size());
    const auto second = static_cast<float>(frames_of(row + 1).size());
    // A damaged model gives NaN, which cannot be sorted.
    const float distance = std::isnan(distances[row]) ? std::numeric_limits<float>::infinity() : distances[row];
    const float cost = distance * first * second / (first + second);
    if (cost <= highest_cost) costs_.emplace_back(cost, row);
  }
  std::sort(costs_.begin(), costs_.end());
  joins_next_.assign(rows(), 0);
  for (auto cost = costs_.begin(); cost != costs_.end() && most_pairs > 0; ++cost) {
    const int row = cost->second;
    if ((row > 0 && joins_next_[row - 1] != 0) || joins_next_[row + 1] != 0) continue;
    joins_next_[row] = 1;
    --most_pairs;
  }
  apply_joins();
}

void FrameSpans::apply_joins() {
  std::swap(starts_, earlier_starts_);
  starts_.clear();
  first_earlier_row_.clear();
  for (int row = 0; row < std::ssize(earlier_starts_); ++row) {
    if (row > 0 && joins_next_[row - 1] != 0) continue;
    starts_.push_back(earlier_starts_[row]);
    first_earlier_row_.push_back(row);
  }
}

void FrameSpans::average(int row, Rows earlier, std::span<float> out) const {
  const int first = first_earlier_row_[row];
  std::copy_n(earlier[first], out.size(), out.begin());
  // A running mean leaves equal rows exactly as they are.
  for (int other = first + 1; other < first_earlier_row_[row + 1]; ++other) {
    const int end = earlier_starts_[other + 1];
    const float share = static_cast<float>(end - earlier_starts_[other]) / static_cast<float>(end - starts_[row]);
    const float* values = earlier[other];
    for (std::size_t i = 0; i < out.size(); ++i) out[i] += (values[i] - out[i]) * share;
  }
}

float squared_distance(const float* first, const float* second, int size) {
  // Independent partial sums let the compiler vectorize the loop without reordering the additions.
  constexpr int kChains = 32;
  float sums[kChains] = {};
  for (int start = 0; start < size; start += kChains) {
    for (int i = 0; i < kChains; ++i) {
      const float difference = first[start + i] - second[start + i];
      sums[i] += difference * difference;
    }
  }
  return std::accumulate(sums, sums + kChains, 0.0f);
}

}  // namespace fluister::cpu
