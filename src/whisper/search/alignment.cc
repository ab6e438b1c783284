#include "whisper/search/alignment.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "whisper/search/logits.h"

namespace fluister {
namespace {

constexpr int kReach = 3;  // The radius of the median filter.

// A sorting network without branches, so that a loop that calls it vectorizes.
inline float median_of_seven(const float* values) {
  float a = values[0], b = values[1], c = values[2], d = values[3], e = values[4], f = values[5], g = values[6];
  const auto order = [](float& low, float& high) {
    const float least = low < high ? low : high;
    high = low < high ? high : low;
    low = least;
  };
  order(a, f), order(a, d), order(b, g), order(c, e), order(a, b), order(d, f), order(c, g);
  order(c, d), order(d, g), order(e, f), order(b, e), order(b, d), order(d, e);
  return d;
}

// Adds one head's attention weights to `affinity`, which is [count][heard_slots]. The weights are first standardized
// over the rows and median-filtered over time.
void add_head(const HeadScores& scores, int head, int first_row, std::span<float> affinity) {
  const int slots = scores.heard_slots;
  const std::size_t width = scores.values.size() / scores.rows;
  const auto row_of = [&](int row) { return scores.values.subspan(row * width + head * scores.slots, slots); };
  const float share = 1 / static_cast<float>(scores.rows);
  std::vector<float> mean(slots);
  std::vector<float> factor(slots);
  for (int row = 0; row < scores.rows; ++row) {
    const std::span weights = row_of(row);
    softmax(weights);
    // The floor keeps the squares below from being subnormal, which is slow.
    for (int slot = 0; slot < slots; ++slot) mean[slot] += share * (weights[slot] = std::max(weights[slot], 1e-12f));
  }
  for (int row = 0; row < scores.rows; ++row) {
    const std::span weights = row_of(row);
    for (int slot = 0; slot < slots; ++slot)
      factor[slot] += (weights[slot] - mean[slot]) * (weights[slot] - mean[slot]);
  }
  for (float& value : factor) value = 1 / std::sqrt(value * share + 1e-26f);

  std::vector<float> padded(slots + 2 * kReach);
  float* standard = &padded[kReach];
  for (int row = first_row; !affinity.empty(); ++row, affinity = affinity.subspan(slots)) {
    const std::span weights = row_of(row);
    for (int slot = 0; slot < slots; ++slot) standard[slot] = (weights[slot] - mean[slot]) * factor[slot];
    for (int distance = 1; distance <= kReach; ++distance) {
      standard[-distance] = standard[std::min(distance, slots - 1)];
      standard[slots - 1 + distance] = standard[std::max(slots - 1 - distance, 0)];
    }
    float* sums = affinity.data();
#pragma omp simd
    for (int slot = 0; slot < slots; ++slot) sums[slot] += median_of_seven(standard + slot - kReach);
  }
}

// Dynamic time warping. Finds the path from corner to corner with the highest total affinity, and returns the slot at
// which it enters each row.
std::vector<int> warp(std::span<const float> affinity, int rows, int slots) {
  enum Origin : std::uint8_t { kDiagonal, kAbove, kLeft };
  std::vector<Origin> origins(affinity.size());
  std::vector<float> above(slots + 1, kForbidden);
  std::vector<float> totals(slots + 1);
  above[0] = 0;
  for (int row = 0; row < rows; ++row, std::swap(above, totals)) {
    float left = totals[0] = kForbidden;
    for (int slot = 0; slot < slots; ++slot) {
      const float entering = std::max(above[slot], above[slot + 1]);
      origins[row * slots + slot] = left >= entering ? kLeft : above[slot] >= above[slot + 1] ? kDiagonal : kAbove;
      left = totals[slot + 1] = std::max(left, entering) + affinity[row * slots + slot];
    }
  }
  std::vector<int> starts(rows);
  for (int row = rows - 1, slot = slots - 1; row > 0 && slot > 0;) {
    const Origin origin = origins[row * slots + slot];
    if (origin != kLeft) starts[row--] = slot;
    if (origin != kAbove) --slot;
  }
  return starts;
}

}  // namespace

std::vector<int> align_rows(const HeadScores& scores, int first_row, int count) {
  std::vector<float> affinity(static_cast<std::size_t>(count) * scores.heard_slots);
  const int heads = static_cast<int>(scores.values.size()) / scores.rows / scores.slots;
  for (int head = 0; head < heads; ++head) add_head(scores, head, first_row, affinity);
  return warp(affinity, count, scores.heard_slots);
}

}  // namespace fluister
