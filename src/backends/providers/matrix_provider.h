#pragma once

#include <cstdint>

// The interface of a module that gives the cpu device a matmul from another vendor's library.
#include "base/platform.h"

namespace fluister {

// rows * weights^T. Both operands consist of rows of `depth` values, with a row stride of `stride`.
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

// A provider sets one of the two multiply functions. The cpu device calls it from several threads at once, so it must
// not start threads of its own.
struct MatrixProvider {
  const char* name;     // The NAME in the device name "cpu:NAME".
  const char* library;  // The library's name and version.
  const char* function;
  void (*multiply_floats)(const ProvidedProduct<float, float>& product) = nullptr;  // Adds to `out`.
  void (*multiply_int8)(const ProvidedProduct<std::int8_t, std::int32_t>& product) = nullptr;
};

}  // namespace fluister

// The only symbol that a module exports. Increase its number whenever this interface changes, so that an old module is
// rejected.
extern "C" FLUISTER_EXPORT const fluister::MatrixProvider* fluister_matrix_provider_1();
