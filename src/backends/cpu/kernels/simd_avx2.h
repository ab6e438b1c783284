#pragma once

// GCC 12 warns about the undefined vectors in its own AVX-512 intrinsics (GCC bug 105593).
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <immintrin.h>
#endif

#include "backends/cpu/kernels/kernels.h"

// The operations of simd_portable.h with AVX2, FMA and F16C.
namespace fluister::cpu {
namespace {

inline constexpr const char* kFamily = "x86";
inline constexpr int kFloatTileRows = kTileRows;
inline constexpr bool kHasFastFloat16 = true;

namespace eight {

struct Floats {
  __m256 raw;
};

inline Floats splat(float value) { return {_mm256_set1_ps(value)}; }
inline Floats load(const float* from) { return {_mm256_loadu_ps(from)}; }
inline Floats load(const Half* from) {
  return {_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))};
}
inline Floats load(const std::int32_t* from) {
  return {_mm256_cvtepi32_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))};
}
inline void store(Floats x, float* to) { _mm256_storeu_ps(to, x.raw); }
inline void store(Floats x, Half* to) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT));
}

inline Floats operator+(Floats a, Floats b) { return {_mm256_add_ps(a.raw, b.raw)}; }
inline Floats operator-(Floats a, Floats b) { return {_mm256_sub_ps(a.raw, b.raw)}; }
inline Floats operator*(Floats a, Floats b) { return {_mm256_mul_ps(a.raw, b.raw)}; }
inline Floats operator/(Floats a, Floats b) { return {_mm256_div_ps(a.raw, b.raw)}; }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return {_mm256_fmadd_ps(a.raw, b.raw, c.raw)}; }
inline Floats absolute(Floats x) { return {_mm256_andnot_ps(_mm256_set1_ps(-0.0f), x.raw)}; }
inline Floats square_root(Floats x) { return {_mm256_sqrt_ps(x.raw)}; }
inline float square_root(float x) { return _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x))); }
inline Floats maximum(Floats a, Floats b) { return {_mm256_max_ps(a.raw, b.raw)}; }
inline Floats minimum(Floats a, Floats b) { return {_mm256_min_ps(a.raw, b.raw)}; }

inline Floats keep_above(Floats x, Floats test, Floats limit) {
  return {_mm256_and_ps(x.raw, _mm256_cmp_ps(test.raw, limit.raw, _CMP_GT_OQ))};
}

inline Floats add_to_exponent(Floats x, Floats amount) {
  const __m256i shifted = _mm256_slli_epi32(_mm256_castps_si256(amount.raw), 23);
  return {_mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(x.raw), shifted))};
}

inline float sum_of(Floats x) {
  const __m128 four = _mm_add_ps(_mm256_castps256_ps128(x.raw), _mm256_extractf128_ps(x.raw, 1));
  const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

inline float largest_of(Floats x) {
  const __m128 four = _mm_max_ps(_mm256_castps256_ps128(x.raw), _mm256_extractf128_ps(x.raw, 1));
  const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

inline Floats hadamard(Floats x) {
  __m256 y = _mm256_fmadd_ps(x.raw, _mm256_setr_ps(1, -1, 1, -1, 1, -1, 1, -1), _mm256_permute_ps(x.raw, 0xb1));
  y = _mm256_fmadd_ps(y, _mm256_setr_ps(1, 1, -1, -1, 1, 1, -1, -1), _mm256_permute_ps(y, 0x4e));
  return {_mm256_fmadd_ps(y, _mm256_setr_ps(1, 1, 1, 1, -1, -1, -1, -1), _mm256_permute2f128_ps(y, y, 1))};
}

inline void store_quads(Floats a, Floats b, Floats c, Floats d, std::uint8_t* to) {
  const __m256i first = _mm256_packs_epi32(_mm256_cvtps_epi32(a.raw), _mm256_cvtps_epi32(c.raw));
  const __m256i second = _mm256_packs_epi32(_mm256_cvtps_epi32(b.raw), _mm256_cvtps_epi32(d.raw));
  const __m256i pairs = _mm256_or_si256(_mm256_and_si256(first, _mm256_set1_epi16(0xff)), _mm256_slli_epi16(second, 8));
  const __m256i order =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_shuffle_epi8(pairs, order));
}

}  // namespace eight
}  // namespace
}  // namespace fluister::cpu
