#pragma once

#include <arm_neon.h>

#include "backends/cpu/kernels/tiled_matmuls.h"

namespace fluister::cpu {
namespace {

// Both operands are signed, so the weights need no offset.
struct NeonDot : FullRangeFormat {
  static constexpr std::uint8_t kWeightOffset = 0;
  static constexpr int kPanels = 1;

  using Sums = int32x4x4_t;
  using Step = int8x16x4_t;

  static Sums splat_sums(std::int32_t value) {
    const int32x4_t four = vdupq_n_s32(value);
    return {{four, four, four, four}};
  }

  static void store_sums(const Sums& sums, std::int32_t* to) {
    for (int i = 0; i < 4; ++i) vst1q_s32(to + 4 * i, sums.val[i]);
  }

  static Step load_step(const std::uint8_t* from) {
    const auto* bytes = reinterpret_cast<const std::int8_t*>(from);
    return {{vld1q_s8(bytes), vld1q_s8(bytes + 16), vld1q_s8(bytes + 32), vld1q_s8(bytes + 48)}};
  }

  template <RowKind>
  static Sums add(Sums sums, const Step& step, std::int32_t quad) {
    const int8x16_t row = vreinterpretq_s8_s32(vdupq_n_s32(quad));
    for (int i = 0; i < 4; ++i) {
#if defined(__ARM_FEATURE_DOTPROD)
      sums.val[i] = vdotq_s32(sums.val[i], step.val[i], row);
#else
      // The sum of two products fits in 16 bits, because no operand is -128.
      const int16x8_t low = vmull_s8(vget_low_s8(step.val[i]), vget_low_s8(row));
      sums.val[i] = vpadalq_s16(sums.val[i], vpaddq_s16(low, vmull_high_s8(step.val[i], row)));
#endif
    }
    return sums;
  }
};

}  // namespace
}  // namespace fluister::cpu
