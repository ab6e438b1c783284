#include <ruy/ruy.h>

#include "backends/providers/matrix_provider.h"

namespace {

template <typename Scalar, typename Data>
ruy::Matrix<Scalar> view(Data* data, int rows, int columns, ruy::Order order, int stride) {
  ruy::Matrix<Scalar> matrix;
  ruy::MakeSimpleLayout(rows, columns, order, matrix.mutable_layout());
  matrix.mutable_layout()->set_stride(stride);
  matrix.set_data(data);
  return matrix;
}

// ruy's fast paths need a row-major left operand, and a column-major right operand and result. So this computes the
// transposed product.
void multiply(const fluister::ProvidedProduct<std::int8_t, std::int32_t>& product) {
  thread_local ruy::Context context;  // A context uses one thread by default.
  const auto [rows, weights, row_count, column_count, depth, stride, out, out_stride] = product;
  auto sums = view<std::int32_t>(out, column_count, row_count, ruy::Order::kColMajor, out_stride);
  ruy::Mul(view<std::int8_t>(weights, column_count, depth, ruy::Order::kRowMajor, stride),
           view<std::int8_t>(rows, depth, row_count, ruy::Order::kColMajor, stride),
           ruy::MulParams<std::int32_t, std::int32_t>(), &context, &sums);
}

}  // namespace

const fluister::MatrixProvider* fluister_matrix_provider_1() {
  // ruy has no version numbers.
  static constexpr fluister::MatrixProvider kProvider = {"ruy", "ruy", "ruy::Mul", nullptr, multiply};
  return &kProvider;
}
