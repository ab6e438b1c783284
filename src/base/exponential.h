#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

namespace fluister {

// e^x for x < 88, accurate to about six digits and never less than 2^-100. Loops that call it vectorize, and it avoids
// MinGW's slow std::exp.
inline float exponential(float x) {
  const float power = std::max(x * std::numbers::log2e_v<float>, -100.0f);
  const float rounded = power + 0x1.8p23f;  // The nearest integer is now in the lowest bits.
  const float f = power - (rounded - 0x1.8p23f);
  const float fraction =
      1.00000007f +
      f * (0.693146967f + f * (0.240221195f + f * (0.0555071329f + f * (0.00967555182f + f * 0.00132765f))));
  return fraction * std::bit_cast<float>((std::bit_cast<std::uint32_t>(rounded) + 127) << 23);
}

}  // namespace fluister
