#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "backends/cpu/kernels/kernels.h"
#include "base/half.h"

// The operations on eight floats as plain loops, which the compiler vectorizes with the architecture's baseline
// instructions.
namespace fluister::cpu {
namespace {

inline constexpr const char* kFamily = "portable";
inline constexpr int kFloatTileRows = 2;  // A taller tile does not fit in sixteen registers of four floats.
inline constexpr bool kHasFastFloat16 = false;

namespace eight {

struct Floats {
  float lane[8];
};

template <typename Function>
Floats each_lane(const Function& function) {
  Floats result;
  for (int i = 0; i < 8; ++i) result.lane[i] = function(i);
  return result;
}

// clang-format off
inline Floats splat(float value) { return each_lane([&](int) { return value; }); }
inline Floats load(const float* from) { return each_lane([&](int i) { return from[i]; }); }
inline Floats load(const Half* from) { return each_lane([&](int i) { return to_float(from[i]); }); }
inline Floats load(const std::int32_t* from) { return each_lane([&](int i) { return static_cast<float>(from[i]); }); }
inline void store(Floats x, float* to) { for (int i = 0; i < 8; ++i) to[i] = x.lane[i]; }
inline void store(Floats x, Half* to) { for (int i = 0; i < 8; ++i) to[i] = to_half(x.lane[i]); }

inline Floats operator+(Floats a, Floats b) { return each_lane([&](int i) { return a.lane[i] + b.lane[i]; }); }
inline Floats operator-(Floats a, Floats b) { return each_lane([&](int i) { return a.lane[i] - b.lane[i]; }); }
inline Floats operator*(Floats a, Floats b) { return each_lane([&](int i) { return a.lane[i] * b.lane[i]; }); }
inline Floats operator/(Floats a, Floats b) { return each_lane([&](int i) { return a.lane[i] / b.lane[i]; }); }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
inline Floats absolute(Floats x) { return each_lane([&](int i) { return std::fabs(x.lane[i]); }); }
inline Floats square_root(Floats x) { return each_lane([&](int i) { return std::sqrt(x.lane[i]); }); }
inline float square_root(float x) { return std::sqrt(x); }
// clang-format on

inline Floats maximum(Floats a, Floats b) {
  return each_lane([&](int i) { return a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]; });
}

inline Floats minimum(Floats a, Floats b) {
  return each_lane([&](int i) { return a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]; });
}

// `x` where `test` is above `limit`, and zero elsewhere.
inline Floats keep_above(Floats x, Floats test, Floats limit) {
  return each_lane([&](int i) { return test.lane[i] > limit.lane[i] ? x.lane[i] : 0.0f; });
}

// Adds the integer in the lowest bits of `amount` to the exponent of `x`.
inline Floats add_to_exponent(Floats x, Floats amount) {
  return each_lane([&](int i) {
    const auto shifted = std::bit_cast<std::uint32_t>(amount.lane[i]) << 23;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(x.lane[i]) + shifted);
  });
}

inline float sum_of(Floats x) {
  float sum = 0;
  for (const float value : x.lane) sum += value;
  return sum;
}

inline float largest_of(Floats x) { return *std::max_element(x.lane, x.lane + 8); }

// The Walsh-Hadamard transform of the eight lanes, not normalized.
inline Floats hadamard(Floats x) {
  const auto [a, b, c, d, e, f, g, h] = x.lane;
  const Floats pairs = Floats{a, a, c, c, e, e, g, g} + Floats{b, -b, d, -d, f, -f, h, -h};
  const auto [i, j, k, l, m, n, o, p] = pairs.lane;
  const Floats quads = Floats{i, j, i, j, m, n, m, n} + Floats{k, l, -k, -l, o, p, -o, -p};
  const auto [q, r, s, t, u, v, w, z] = quads.lane;
  return Floats{q, r, s, t, q, r, s, t} + Floats{u, v, w, z, -u, -v, -w, -z};
}

// Rounds values from -128 to 255 and stores their low bytes. Each lane gives one quad, from `a`, `b`, `c` and `d` in
// that order.
inline void store_quads(Floats a, Floats b, Floats c, Floats d, std::uint8_t* to) {
  const auto byte = [](float value) { return std::bit_cast<std::uint32_t>(value + 0x1.8p23f) & 0xffu; };
  std::uint32_t quads[8];
  for (int i = 0; i < 8; ++i) {
    quads[i] = byte(a.lane[i]) | byte(b.lane[i]) << 8 | byte(c.lane[i]) << 16 | byte(d.lane[i]) << 24;
  }
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(to, quads, sizeof quads);
}

}  // namespace eight
}  // namespace
}  // namespace fluister::cpu
