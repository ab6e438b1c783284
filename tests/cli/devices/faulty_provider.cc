#include <cstdlib>
#include <limits>
#include <numeric>
#include <string_view>

#include "backends/providers/matrix_provider.h"

// A fake module for cpu:openblas, which has the fault that the variable FAULT names.
namespace {

void multiply(const fluister::ProvidedProduct<float, float>& product) {
  static const std::string_view fault = std::getenv("FAULT");
  for (int row = 0; row < product.row_count; ++row) {
    const float* values = product.rows + row * product.stride;
    for (int column = 0; column < product.column_count; ++column) {
      const double sum =
          std::inner_product(values, values + product.depth, product.weights + column * product.stride, 0.0);
      product.out[row * product.out_stride + column] += static_cast<float>(sum);
    }
  }
  // The self-check has no matmul this deep, so only `verify` finds this fault.
  if (fault == "deep" && product.depth > 4096) product.out[0] = std::numeric_limits<float>::quiet_NaN();
  if (fault == "always") product.out[0] += 1;
}

}  // namespace

const fluister::MatrixProvider* fluister_matrix_provider_1() {
  static constexpr fluister::MatrixProvider kProvider = {"openblas", "a faulty library", "loops", multiply};
  return &kProvider;
}
