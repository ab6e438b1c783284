#pragma once

#include "backends/cpu/kernels/kernels.h"

// The two ways in which rows are rounded to bytes.
namespace fluister::cpu {

inline constexpr float kNoLimit = 1e30f;

// For CPUs without a dot product instruction, where 16-bit sums are much faster than 32-bit ones. The VNNI kernels use
// it too, so that a transcript does not depend on which x86 CPU made it.
//
// Half of each quad of a block, 32 products, is summed in one 16-bit lane. By Cauchy-Schwarz the sum is at most the
// product of the two norms, and rounding adds at most sqrt(32) / 2 to each: 162.83 * 200.83 < 2^15. The limit on pairs
// keeps vpmaddubsw from saturating on offset weights: after rounding a pair has at most 128, and 128 * 255 < 2^15.
struct Int16SumFormat {
  static constexpr bool kHasInt16Sums = true;
  static constexpr Rounding kFast = {{127, 127, 160}, {127, kNoLimit, 198}};
  // With 16 products in a lane, the same norms allow larger values.
  static constexpr Rounding kFine = {{127, 127, 160, kBlockSteps / 2}, {127, kNoLimit, 198, kBlockSteps / 2}};
  static constexpr Limits kProbabilities = {255, kNoLimit, 198};
  static constexpr Limits kValues = {127, kNoLimit, 160};
};

// For 32-bit sums of two signed factors, so probabilities have seven bits.
struct FullRangeFormat {
  static constexpr bool kHasInt16Sums = false;
  static constexpr Limits kValues = {127, kNoLimit, kNoLimit};
  static constexpr Rounding kFast = {kValues, kValues};
  static constexpr Rounding kFine = kFast;
  static constexpr Limits kProbabilities = kValues;
};

}  // namespace fluister::cpu
