#pragma once

#include "backends/cpu/kernels/float_kernels.h"
#include "backends/cpu/kernels/quantizers.h"

namespace fluister::cpu {
namespace {

// Builds the table of one instruction set. `Products` is a Format (see quantizers.h) that also has kPanels,
// multiply_int8() and weigh_values().
template <typename Products>
constexpr Kernels make_kernels(const char* name) {
  return {
      .name = name,
      .family = kFamily,
      .float_tile_panels = kFloatTilePanels,
      .multiply_floats = multiply_panels<float>,
      .multiply_float16 = kHasFastFloat16 ? multiply_panels<Half> : nullptr,
      .to_float16 = to_float16,
      .dot_float16 = dot_float16,
      .layer_norm = layer_norm,
      .gelu = gelu,
      .apply_gates = apply_gates,
      .step_lstm = step_lstm,
      .weigh_rows = weigh_rows,
      .largest = largest,
      .exponentiate = exponentiate,
      .fast_rounding = Products::kFast,
      .fine_rounding = Products::kFine,
      .weight_offset = Products::kWeightOffset,
      .tile_panels = Products::kPanels,
      .rotate = rotate,
      .rotate_head = rotate_head,
      .quantize = quantize<Products>,
      .multiply_int8 = Products::multiply_int8,
      .exponentiate_to_int8 = exponentiate_to_int8<Products>,
      .quantize_values = quantize_values<Products>,
      .weigh_values = Products::weigh_values,
  };
}

}  // namespace
}  // namespace fluister::cpu
