#pragma once

#include <cstdint>
#include <span>

// Chooses the scale and offset with which a group of weights is quantized to a few evenly spaced levels.
namespace fluister {

// The value of a level is (level - zero_level) * step + offset.
struct Line {
  float step = 0;
  int zero_level = 0;
  float offset = 0;
};

// Returns 0 for a step that is too small to invert. Such a step is zero in float16 anyway.
float inverse_of(float step);

// The value of largest magnitude, with its sign.
float peak_of(std::span<const float> values);

// Gives each value the nearest of `count` levels.
void choose_levels(std::span<const float> values, Line line, int count, std::uint8_t* levels);

// Lines whose levels reach the extreme values. A line through zero has one level fewer above its zero level than below,
// so the sign of the step is chosen to give the peak the longer side.
Line line_through_zero(std::span<const float> values, int count);
Line line_through_extremes(std::span<const float> values, int count);

// Like the two above, but these clip the extremes if that lowers the squared error. The offset is never positive.
Line best_line_through_zero(std::span<const float> values, int count);
Line best_line(std::span<const float> values, int count);

}  // namespace fluister
