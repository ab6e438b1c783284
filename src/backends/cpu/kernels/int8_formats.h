#pragma once

#include "backends/cpu/kernels/kernels.h"

// How the cpu device quantizes to int8.
//
// Weights and activations both become int8, with one float32 scale for each row, and their integer sums are exact.
// Whisper has a few outlier channels, which would use up the range of such a scale. So both operands are first
// multiplied by the same orthogonal matrix: a Hadamard matrix with random signs, in blocks of kRotationSize values.
// That spreads each outlier over its block and leaves dot products unchanged, without any calibration data.
//
// The scale of a row is the smallest one that keeps the quantized row within its Limits. There are two sets of limits.
// With 32-bit accumulators (Arm), only the magnitude of each value is limited. With 16-bit accumulators (x86 and the
// portable kernels), the limits also guarantee that no accumulator overflows, as derived below.
//
// The kernels' data layouts are in kernels.h. The quantization of the KV cache is in ../int8_cache.cc, and the
// recomputation of the top logits in ../logit_refiner.h.
namespace fluister::cpu {

inline constexpr float kNoLimit = 1e30f;

// The limits for CPUs without a dot product instruction, where 16-bit accumulators are much faster than 32-bit ones.
// The VNNI kernels use them too, so that all x86 CPUs give bit-identical transcripts.
//
// One 16-bit accumulator sums 32 products: two from each quad of a block. By the Cauchy-Schwarz inequality, that sum is
// at most the product of the two operands' norms, which are limited to 160 and 198. Rounding adds at most sqrt(32) / 2
// to each norm, and 162.83 * 200.83 < 2^15.
//
// The limit on pairs keeps vpmaddubsw from saturating. The weights are offset to be unsigned, so they reach 255. After
// rounding, the magnitudes of a pair of activations add up to at most 128, and 128 * 255 < 2^15.
struct Int16SumFormat {
  static constexpr bool kHasInt16Sums = true;
  static constexpr Rounding kFast = {{127, 127, 160}, {127, kNoLimit, 198}};
  // With only 16 products in each accumulator, the same norms allow larger values and so finer quantization.
  static constexpr Rounding kFine = {{127, 127, 160, kBlockSteps / 2}, {127, kNoLimit, 198, kBlockSteps / 2}};
  static constexpr Limits kProbabilities = {255, kNoLimit, 198};
  static constexpr Limits kValues = {127, kNoLimit, 160};
};

// The limits for 32-bit accumulators. Both operands are signed, so probabilities get only seven bits.
struct FullRangeFormat {
  static constexpr bool kHasInt16Sums = false;
  static constexpr Limits kValues = {127, kNoLimit, kNoLimit};
  static constexpr Rounding kFast = {kValues, kValues};
  static constexpr Rounding kFine = kFast;
  static constexpr Limits kProbabilities = kValues;
};

}  // namespace fluister::cpu
