#pragma once

#include <cstdint>

// What a module gives the cpu device: another maker's matrix product.
#include "base/platform.h"

namespace fluister {

// rows * weights^T, where both are rows of `depth` values that lie `stride` apart.
template <typename Factor, typename Sum>
struct ProvidedProduct {
  const Factor* rows;
  const Factor* weights;
  int row_count;
  int column_count;
  int depth;
  int stride;
  Sum* out;
  int out_stride;
};

// It has one of the two products. Our threads call that at the same time, so it must start none of its own.
struct MatrixProvider {
  const char* name;     // As in the device's: "cpu:NAME".
  const char* library;  // With its version.
  const char* function;
  void (*multiply_floats)(const ProvidedProduct<float, float>& product) = nullptr;  // Adds to `out`.
  void (*multiply_int8)(const ProvidedProduct<std::int8_t, std::int32_t>& product) = nullptr;
};

}  // namespace fluister

// A module's one export. Raise its number with any change to this file, so that an old module is refused.
extern "C" FLUISTER_EXPORT const fluister::MatrixProvider* fluister_matrix_provider_1();
