#pragma once

#include "backends/cpu/kernels/tiled_matmuls.h"

// vpdpbusd multiplies unsigned bytes by signed bytes, so the weights are offset to be unsigned.
//
// The tests include SIMDe's emulation of the intrinsics before this file, so that they run on any CPU.
namespace fluister::cpu {
namespace {

struct VnniFormat : Int16SumFormat {
  static constexpr std::uint8_t kWeightOffset = 128;
};

// The intrinsics' vector types have 64-bit lanes. If the sums have those types, GCC copies and spills them at every
// step.
#if defined(__GNUC__) || defined(__clang__)
#define FLUISTER_LANES_OF(Vector) std::int32_t __attribute__((vector_size(sizeof(Vector))))
#define FLUISTER_AVX_DPBUSD _mm256_dpbusd_epi32
#else
#define FLUISTER_LANES_OF(Vector) Vector
// MSVC gives _mm256_dpbusd_epi32 the AVX-512 encoding, whatever the target.
#define FLUISTER_AVX_DPBUSD _mm256_dpbusd_avx_epi32
#endif

#if defined(__AVXVNNI__) || defined(SIMDE_ENABLE_NATIVE_ALIASES)
struct AvxVnniDot : VnniFormat {
  static constexpr int kPanels = 1;

  using Lanes = FLUISTER_LANES_OF(__m256i);
  struct Sums {
    Lanes left;
    Lanes right;
  };
  struct Step {
    __m256i left;
    __m256i right;
  };

  static Sums splat_sums(std::int32_t value) {
    return {Lanes(_mm256_set1_epi32(value)), Lanes(_mm256_set1_epi32(value))};
  }

  static void store_sums(Sums sums, std::int32_t* to) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), __m256i(sums.left));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to) + 1, __m256i(sums.right));
  }

  static Step load_step(const std::uint8_t* from) {
    const auto* vectors = reinterpret_cast<const __m256i*>(from);
    return {_mm256_loadu_si256(vectors), _mm256_loadu_si256(vectors + 1)};
  }

  template <RowKind Kind>
  static Sums add(Sums sums, Step step, std::int32_t quad) {
    const __m256i row = _mm256_set1_epi32(quad);
    const auto dot = [&](Lanes lanes, __m256i columns) {
      return Lanes(Kind == RowKind::activations ? FLUISTER_AVX_DPBUSD(__m256i(lanes), columns, row)
                                                : FLUISTER_AVX_DPBUSD(__m256i(lanes), row, columns));
    };
    return {dot(sums.left, step.left), dot(sums.right, step.right)};
  }
};
#endif

#if defined(__AVX512VNNI__) || defined(SIMDE_ENABLE_NATIVE_ALIASES)
struct Avx512VnniDot : VnniFormat {
  static constexpr int kPanels = 4;  // 24 of the 32 registers hold sums.

  using Sums = FLUISTER_LANES_OF(__m512i);
  using Step = __m512i;

  static Sums splat_sums(std::int32_t value) { return Sums(_mm512_set1_epi32(value)); }
  static void store_sums(Sums sums, std::int32_t* to) { _mm512_storeu_si512(to, __m512i(sums)); }
  static Step load_step(const std::uint8_t* from) { return _mm512_loadu_si512(from); }

  template <RowKind Kind>
  static Sums add(Sums sums, Step step, std::int32_t quad) {
    const __m512i row = _mm512_set1_epi32(quad);
    return Sums(Kind == RowKind::activations ? _mm512_dpbusd_epi32(__m512i(sums), step, row)
                                             : _mm512_dpbusd_epi32(__m512i(sums), row, step));
  }
};
#endif

}  // namespace
}  // namespace fluister::cpu
