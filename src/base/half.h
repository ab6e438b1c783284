#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace fluister {

// An IEEE 754 binary16 number.
enum class Half : std::uint16_t {};

inline constexpr float kLargestHalf = 65504.0f;

// The conversion is exact. It has no branches, so that loops over it vectorize.
inline float to_float(Half half) {
  const auto bits = static_cast<std::uint32_t>(half);
  const std::uint32_t magnitude = (bits & 0x7fffu) << 13;
  // Scaling moves the exponent's bias and normalizes subnormals at once.
  const auto scaled = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112f);
  const std::uint32_t not_finite = magnitude >= (0x7c00u << 13) ? 0x7f800000u : 0u;
  return std::bit_cast<float>(scaled | not_finite | (bits & 0x8000u) << 16);
}

// Rounds to nearest, ties to even; too large a value becomes infinite.
inline Half to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffu;
  // Floats near 0.5 have the same spacing as subnormal float16 values, so the addition does the rounding.
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5f) - 0x3f000000u;
  const std::uint32_t normal = std::min((magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1u)) >> 13, 0x7c00u);
  const std::uint32_t number = magnitude < 0x38800000u ? subnormal : normal;
  return static_cast<Half>((magnitude > 0x7f800000u ? 0x7e00u : number) | (bits >> 16 & 0x8000u));
}

}  // namespace fluister
