#pragma once

#include "backends/cpu/kernels/int16_sum_jit.h"
#include "backends/cpu/kernels/int8_formats.h"
#include "backends/cpu/kernels/simd.h"

namespace fluister::cpu {
namespace {

template <VectorWidth Width>
struct Int16SumMatmuls : Int16SumFormat {
  static constexpr int kPanels = 1;
  static constexpr std::uint8_t kWeightOffset = 128;

  // The initial value of both 16-bit accumulators: -128 times the sum of the activations that each one covers. That
  // cancels the weights' offset modulo 2^16.
  static std::int32_t start_of(const std::uint8_t* quads, int steps) {
    const __m256i offset = _mm256_set1_epi8(static_cast<char>(kWeightOffset));
    __m256i eight = _mm256_setzero_si256();
    for (int step = 0; step < steps; step += 8, quads += sizeof(__m256i)) {
      const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(quads));
      eight = _mm256_add_epi16(eight, _mm256_maddubs_epi16(offset, values));
    }
    const __m128i four = _mm_add_epi16(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    const __m128i two = _mm_add_epi16(four, _mm_srli_si128(four, 8));
    const __m128i one = _mm_add_epi16(two, _mm_srli_si128(two, 4));
    return _mm_cvtsi128_si32(_mm_sub_epi16(_mm_setzero_si128(), one));
  }

  static void set_starts(Block* blocks, int count, int accumulator_steps) {
    for (Block* block = blocks; block != blocks + count; ++block) {
      block->start[0] = start_of(block->quads[0], accumulator_steps);
      block->start[1] =
          accumulator_steps == kBlockSteps ? 0 : start_of(block->quads[accumulator_steps], accumulator_steps);
    }
  }

  static void multiply_int8(const Int8Matmul& product) { multiply_with_int16_sums(Width, product); }
  static void weigh_values(const Int8Matmul& product) { weigh_values_with_int16_sums(Width, product); }
};

}  // namespace
}  // namespace fluister::cpu
