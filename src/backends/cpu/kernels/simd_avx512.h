#pragma once

#include "backends/cpu/kernels/simd_avx2.h"

// The operations of simd_pair.h with AVX-512 F, BW, DQ and VL. Each is bit-identical to its AVX2 version, so
// every sum is added in the same order.
namespace fluister::cpu {
namespace {

inline constexpr int kFloatTilePanels = 4;  // 24 of the 32 registers hold sums.

struct Floats {
  __m512 raw;
};

inline Floats splat(float value) { return {_mm512_set1_ps(value)}; }
inline Floats load(const float* from) { return {_mm512_loadu_ps(from)}; }
inline Floats load(const Half* from) {
  return {_mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))};
}
inline Floats load(const std::int32_t* from) { return {_mm512_cvtepi32_ps(_mm512_loadu_si512(from))}; }
inline void store(Floats x, float* to) { _mm512_storeu_ps(to, x.raw); }
inline void store(Floats x, Half* to) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm512_maskz_cvtps_ph(0xffff, x.raw, _MM_FROUND_TO_NEAREST_INT));
}

inline Floats operator+(Floats a, Floats b) { return {_mm512_add_ps(a.raw, b.raw)}; }
inline Floats operator-(Floats a, Floats b) { return {_mm512_sub_ps(a.raw, b.raw)}; }
inline Floats operator*(Floats a, Floats b) { return {_mm512_mul_ps(a.raw, b.raw)}; }
inline Floats operator/(Floats a, Floats b) { return {_mm512_div_ps(a.raw, b.raw)}; }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return {_mm512_fmadd_ps(a.raw, b.raw, c.raw)}; }
inline Floats absolute(Floats x) { return {_mm512_abs_ps(x.raw)}; }
inline Floats square_root(Floats x) { return {_mm512_sqrt_ps(x.raw)}; }
inline Floats maximum(Floats a, Floats b) { return {_mm512_max_ps(a.raw, b.raw)}; }
inline Floats minimum(Floats a, Floats b) { return {_mm512_min_ps(a.raw, b.raw)}; }

inline Floats keep_above(Floats x, Floats test, Floats limit) {
  return {_mm512_maskz_mov_ps(_mm512_cmp_ps_mask(test.raw, limit.raw, _CMP_GT_OQ), x.raw)};
}

inline Floats add_to_exponent(Floats x, Floats amount) {
  const __m512i shifted = _mm512_slli_epi32(_mm512_castps_si512(amount.raw), 23);
  return {_mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(x.raw), shifted))};
}

inline eight::Floats low_half(Floats x) { return {_mm512_castps512_ps256(x.raw)}; }
inline eight::Floats high_half(Floats x) { return {_mm512_extractf32x8_ps(x.raw, 1)}; }

inline float sum_of(Floats x) { return sum_of(low_half(x) + high_half(x)); }
inline float largest_of(Floats x) { return largest_of(maximum(low_half(x), high_half(x))); }

// Exchanges each group of `Distance` lanes with its neighbour.
template <int Distance>
Floats swapped(Floats x) {
  if constexpr (Distance == 1) return {_mm512_permute_ps(x.raw, 0xb1)};
  if constexpr (Distance == 2) return {_mm512_permute_ps(x.raw, 0x4e)};
  if constexpr (Distance == 4) return {_mm512_shuffle_f32x4(x.raw, x.raw, 0xb1)};
  if constexpr (Distance == 8) return {_mm512_shuffle_f32x4(x.raw, x.raw, 0x4e)};
}

inline Floats fold_halves(Floats a, Floats b) {
  return {_mm512_add_ps(_mm512_shuffle_f32x4(a.raw, b.raw, 0x44), _mm512_shuffle_f32x4(a.raw, b.raw, 0xee))};
}

inline float larger_half_sum(Floats x) {
  x = x + swapped<4>(x);
  x = x + swapped<2>(x);
  x = x + swapped<1>(x);
  return _mm512_cvtss_f32(maximum(x, swapped<8>(x)).raw);
}

// The first lane of each pair gets the pair's sum, and the second gets its difference.
template <int Distance>
Floats butterflies(Floats x) {
  constexpr auto kSecondLanes = static_cast<__mmask16>(~(0xffff / ((1 << Distance) + 1)));
  const Floats signs = {_mm512_mask_blend_ps(kSecondLanes, splat(1).raw, splat(-1).raw)};
  return multiply_add(x, signs, swapped<Distance>(x));
}

inline Floats hadamard(Floats x) { return butterflies<8>(butterflies<4>(butterflies<2>(butterflies<1>(x)))); }

inline void store_quads(Floats a, Floats b, Floats c, Floats d, std::uint8_t* to) {
  const __m512i first = _mm512_packs_epi32(_mm512_cvtps_epi32(a.raw), _mm512_cvtps_epi32(c.raw));
  const __m512i second = _mm512_packs_epi32(_mm512_cvtps_epi32(b.raw), _mm512_cvtps_epi32(d.raw));
  const __m512i pairs = _mm512_or_si512(_mm512_and_si512(first, _mm512_set1_epi16(0xff)), _mm512_slli_epi16(second, 8));
  const __m512i order = _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
  _mm512_storeu_si512(to, _mm512_shuffle_epi8(pairs, order));
}

}  // namespace
}  // namespace fluister::cpu
