#pragma once

#include <arm_neon.h>

#include "backends/cpu/kernels/kernels.h"

// The operations of simd_portable.h with the NEON of every 64-bit Arm CPU.
namespace fluister::cpu {
namespace {

inline constexpr const char* kFamily = "neon";
inline constexpr int kFloatTileRows = kTileRows;
inline constexpr bool kHasFastFloat16 = true;

namespace eight {

struct Floats {
  float32x4_t low;
  float32x4_t high;
};

inline Floats splat(float value) { return {vdupq_n_f32(value), vdupq_n_f32(value)}; }
inline Floats load(const float* from) { return {vld1q_f32(from), vld1q_f32(from + 4)}; }
inline Floats load(const Half* from) {
  const float16x8_t halves = vreinterpretq_f16_u8(vld1q_u8(reinterpret_cast<const std::uint8_t*>(from)));
  return {vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
}
inline Floats load(const std::int32_t* from) {
  return {vcvtq_f32_s32(vld1q_s32(from)), vcvtq_f32_s32(vld1q_s32(from + 4))};
}
inline void store(Floats x, float* to) {
  vst1q_f32(to, x.low);
  vst1q_f32(to + 4, x.high);
}
inline void store(Floats x, Half* to) {
  vst1q_u8(reinterpret_cast<std::uint8_t*>(to), vreinterpretq_u8_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.low), x.high)));
}

inline Floats operator+(Floats a, Floats b) { return {vaddq_f32(a.low, b.low), vaddq_f32(a.high, b.high)}; }
inline Floats operator-(Floats a, Floats b) { return {vsubq_f32(a.low, b.low), vsubq_f32(a.high, b.high)}; }
inline Floats operator*(Floats a, Floats b) { return {vmulq_f32(a.low, b.low), vmulq_f32(a.high, b.high)}; }
inline Floats operator/(Floats a, Floats b) { return {vdivq_f32(a.low, b.low), vdivq_f32(a.high, b.high)}; }
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
inline Floats absolute(Floats x) { return {vabsq_f32(x.low), vabsq_f32(x.high)}; }
inline Floats square_root(Floats x) { return {vsqrtq_f32(x.low), vsqrtq_f32(x.high)}; }
inline float square_root(float x) { return vget_lane_f32(vsqrt_f32(vdup_n_f32(x)), 0); }
inline Floats maximum(Floats a, Floats b) { return {vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)}; }
inline Floats minimum(Floats a, Floats b) { return {vminq_f32(a.low, b.low), vminq_f32(a.high, b.high)}; }

inline Floats keep_above(Floats x, Floats test, Floats limit) {
  const float32x4_t zero = vdupq_n_f32(0);
  return {vbslq_f32(vcgtq_f32(test.low, limit.low), x.low, zero),
          vbslq_f32(vcgtq_f32(test.high, limit.high), x.high, zero)};
}

inline Floats add_to_exponent(Floats x, Floats amount) {
  const auto add = [](float32x4_t value, float32x4_t exponent) {
    const uint32x4_t shifted = vshlq_n_u32(vreinterpretq_u32_f32(exponent), 23);
    return vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(value), shifted));
  };
  return {add(x.low, amount.low), add(x.high, amount.high)};
}

inline float sum_of(Floats x) { return vaddvq_f32(vaddq_f32(x.low, x.high)); }
inline float largest_of(Floats x) { return vmaxvq_f32(vmaxq_f32(x.low, x.high)); }

inline Floats hadamard(Floats x) {
  const auto of_four = [](float32x4_t four) {
    static constexpr float kSigns[2][4] = {{1, -1, 1, -1}, {1, 1, -1, -1}};
    const float32x4_t pairs = vfmaq_f32(vrev64q_f32(four), four, vld1q_f32(kSigns[0]));
    return vfmaq_f32(vextq_f32(pairs, pairs, 2), pairs, vld1q_f32(kSigns[1]));
  };
  return {of_four(vaddq_f32(x.low, x.high)), of_four(vsubq_f32(x.low, x.high))};
}

inline void store_quads(Floats a, Floats b, Floats c, Floats d, std::uint8_t* to) {
  const auto quads = [](float32x4_t first, float32x4_t second, float32x4_t third, float32x4_t fourth) {
    const int32x4_t two = vsliq_n_s32(vcvtnq_s32_f32(first), vcvtnq_s32_f32(second), 8);
    const int32x4_t three = vsliq_n_s32(two, vcvtnq_s32_f32(third), 16);
    return vreinterpretq_u8_s32(vsliq_n_s32(three, vcvtnq_s32_f32(fourth), 24));
  };
  vst1q_u8(to, quads(a.low, b.low, c.low, d.low));
  vst1q_u8(to + 16, quads(a.high, b.high, c.high, d.high));
}

}  // namespace eight
}  // namespace
}  // namespace fluister::cpu
