#pragma once

#include "backends/cpu/kernels/prefetch.h"
#include "base/platform.h"

// Defines `Floats`, a vector of 16 floats, for the instruction set that this translation unit is compiled for.
// simd_portable.h and simd_pair.h document its operations. They and everything built on them have internal linkage, for
// the reason given in kernels.h.
#if defined(FLUISTER_PORTABLE_SIMD)
#include "backends/cpu/kernels/simd_portable.h"
#elif defined(FLUISTER_ARM64)
#include "backends/cpu/kernels/simd_neon.h"
#else
#include "backends/cpu/kernels/simd_avx2.h"
#endif

#if defined(FLUISTER_AVX512_SIMD)
#include "backends/cpu/kernels/simd_avx512.h"
#else
#include "backends/cpu/kernels/simd_pair.h"
#endif

// GCC keeps an array in registers only if its loops are unrolled early, and the functions that take it are inlined.
#if defined(__GNUC__) || defined(__clang__)
#define FLUISTER_UNROLL _Pragma("GCC unroll 8")
#define FLUISTER_INLINE [[gnu::always_inline]]
#else
#define FLUISTER_UNROLL
#define FLUISTER_INLINE __forceinline
#endif

namespace fluister::cpu {
namespace {

inline constexpr int kLanes = 16;
static_assert(kLanes == kPanelColumns && kLanes == kBlockSteps);

inline float square_root(float x) { return eight::square_root(x); }
inline float larger(float first, float second) { return first > second ? first : second; }

// Calls `body.operator()<count>()`, for a `count` from 1 to Largest.
template <int Largest, typename Body>
void with_constant(std::ptrdiff_t count, const Body& body) {
  if constexpr (Largest > 1) {
    if (count < Largest) return with_constant<Largest - 1>(count, body);
  }
  body.template operator()<Largest>();
}

// Horner's rule; the constant term comes first.
template <typename... Rest>
Floats polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(first);
  } else {
    return multiply_add(polynomial(x, rest...), x, splat(first));
  }
}

// 2^x for x from -125 to 125, given the coefficients of 2^x on [-0.5, 0.5].
template <typename... Coefficients>
Floats power_of_two(Floats x, Coefficients... coefficients) {
  const Floats rounder = splat(0x1.8p23f);  // Adding this leaves the nearest integer in the lowest bits.
  const Floats rounded = x + rounder;
  return add_to_exponent(polynomial(x - (rounded - rounder), coefficients...), rounded);
}

// Minimax fits, with relative errors of 7.5e-8 and 1.7e-3.
inline Floats exact_power_of_two(Floats x) {
  return power_of_two(x, 1.00000007f, 0.693146967f, 0.240221195f, 0.0555071329f, 0.00967555182f, 0.00132765014f);
}
inline Floats rough_power_of_two(Floats x) { return power_of_two(x, 1.00044357f, 0.703452253f, 0.238427232f); }

}  // namespace
}  // namespace fluister::cpu
