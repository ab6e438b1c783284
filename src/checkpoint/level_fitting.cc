#include "checkpoint/level_fitting.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fluister {
namespace {

int nearest_level(float value, Line line, float inverse_step, int count) {
  const float level = (value - line.offset) * inverse_step + (static_cast<float>(line.zero_level) + 0.5f);
  return static_cast<int>(std::clamp(level, 0.0f, static_cast<float>(count - 1)));
}

// Tries `line` with several shorter and longer steps. Each is refitted by least squares to the levels that it gives,
// and the best is returned.
Line improve(std::span<const float> values, const Line line, int count) {
  const bool has_offset = line.zero_level == 0;
  const auto size = static_cast<double>(values.size());
  Line best = line;
  double least_error = std::numeric_limits<double>::infinity();
  for (int trial = -4; trial <= 8; ++trial) {
    const float inverse = inverse_of(line.step) * (1 + 0.2f * static_cast<float>(trial) / static_cast<float>(count));
    double sum_l = 0, sum_ll = 0, sum_v = 0, sum_lv = 0;  // l is a level, and v a value.
    for (const float value : values) {
      const double level = nearest_level(value, line, inverse, count) - line.zero_level;
      sum_l += level;
      sum_ll += level * level;
      sum_v += value;
      sum_lv += level * value;
    }
    const double spread = size * sum_ll - sum_l * sum_l;
    if (sum_ll == 0 || (has_offset && spread == 0)) continue;
    const double offset = has_offset ? std::min(0.0, (sum_ll * sum_v - sum_l * sum_lv) / spread) : 0;
    const double step = (sum_lv - offset * sum_l) / sum_ll;
    // This leaves out the sum of the squared values, which is the same for every candidate.
    const double error = size * offset * offset - 2 * offset * sum_v - step * step * sum_ll;
    if (error >= least_error) continue;
    least_error = error;
    best = {static_cast<float>(step), line.zero_level, static_cast<float>(offset)};
  }
  return best;
}

}  // namespace

float inverse_of(float step) { return std::isnormal(step) ? 1 / step : 0; }

float peak_of(std::span<const float> values) {
  return *std::max_element(values.begin(), values.end(), [](float a, float b) { return std::abs(a) < std::abs(b); });
}

void choose_levels(std::span<const float> values, Line line, int count, std::uint8_t* levels) {
  const float inverse = inverse_of(line.step);
  for (const float value : values) *levels++ = static_cast<std::uint8_t>(nearest_level(value, line, inverse, count));
}

Line line_through_zero(std::span<const float> values, int count) {
  const int zero_level = count / 2;
  return {peak_of(values) / static_cast<float>(-zero_level), zero_level};
}

Line line_through_extremes(std::span<const float> values, int count) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  return {(*highest - *lowest) / static_cast<float>(count - 1), 0, *lowest};
}

Line best_line_through_zero(std::span<const float> values, int count) {
  return improve(values, line_through_zero(values, count), count);
}

Line best_line(std::span<const float> values, int count) {
  Line line = line_through_extremes(values, count);
  if (line.offset > 0) line = {line.step + line.offset / static_cast<float>(count - 1)};
  return improve(values, line, count);
}

}  // namespace fluister
