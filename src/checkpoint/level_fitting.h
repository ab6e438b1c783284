#pragma once

#include <cstdint>
#include <span>

// Choosing the few evenly spaced values that stand for a group of weights.
namespace fluister {

// The value of a level is (level - zero_level) * step + offset.
struct Line {
  float step = 0;
  int zero_level = 0;
  float offset = 0;
};

// A step too small to invert is zero as a half anyway.
float inverse_of(float step);

// The value of largest magnitude, with its sign.
float peak_of(std::span<const float> values);

// Gives each value the nearest of `count` levels.
void choose_levels(std::span<const float> values, Line line, int count, std::uint8_t* levels);

// Lines that reach the extreme values. One through zero has a level less above it, so the peak gets the longer side.
Line line_through_zero(std::span<const float> values, int count);
Line line_through_extremes(std::span<const float> values, int count);

// Like those, but shortened where that lowers the squared error. The offset is never positive.
Line best_line_through_zero(std::span<const float> values, int count);
Line best_line(std::span<const float> values, int count);

}  // namespace fluister
