#pragma once

#include "backends/cpu/kernels/float_kernels.h"
#include "backends/cpu/kernels/quantizers.h"

namespace fluister::cpu {
namespace {

// `Products` is a Format, as in quantizers.h, that also has kPanels, multiply_bytes() and weigh_values().
template <typename Products>
constexpr Kernels make_kernels(const char* name) {
  return {
      .name = name,
      .family = kFamily,
      .multiply_floats = multiply_panel<float>,
      .multiply_halves = kFastHalves ? multiply_panel<Half> : nullptr,
      .to_halves = to_halves,
      .dot_halves = dot_halves,
      .layer_norm = layer_norm,
      .gelu = gelu,
      .largest = largest,
      .exponentiate = exponentiate,
      .fast_rounding = Products::kFast,
      .fine_rounding = Products::kFine,
      .weight_offset = Products::kWeightOffset,
      .tile_panels = Products::kPanels,
      .rotate = rotate,
      .rotate_head = rotate_head,
      .quantize = quantize<Products>,
      .multiply_bytes = Products::multiply_bytes,
      .exponentiate_to_bytes = exponentiate_to_bytes<Products>,
      .quantize_values = quantize_values<Products>,
      .weigh_values = Products::weigh_values,
  };
}

}  // namespace
}  // namespace fluister::cpu
