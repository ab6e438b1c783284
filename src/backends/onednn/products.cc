#include "backends/onednn/products.h"

#include <algorithm>
#include <array>
#include <vector>

namespace fluister::onednn {
namespace {

using cpu::kRotationSize;

// The rotation that the host applied to the weights, as a matrix.
std::vector<float> rotation_matrix(const cpu::Kernels& kernels) {
  std::vector<float> matrix(std::size_t{kRotationSize} * kRotationSize);
  for (int row = 0; row < kRotationSize; ++row) {
    std::array<float, kRotationSize> unit{};
    unit[row] = 1;
    kernels.rotate(unit.data(), kRotationSize, &matrix[row * kRotationSize]);
  }
  return matrix;
}

}  // namespace

Products::Products(Primitives& primitives, cpu::Workers& host)
    : primitives_(primitives),
      host_(host),
      type_(input_type(host.precision)),
      rotated_(primitives.engine()),
      spare_(primitives.engine()),
      row_scales_(primitives.engine()),
      narrowed_(primitives.engine()) {
  const std::vector<float> rotation = rotation_matrix(host.kernels);
  rotation_ = primitives.engine().copy_of(std::as_bytes(std::span(rotation)));
}

void Products::prepare(const float* rows, Shape shape) {
  prepared_ = rows_ = rows;
  shape_ = shape;
  if (type_ == Type::u8) return quantize();
  if (type_ == Type::f32) return;
  auto* narrowed = narrowed_.reserve<std::uint16_t>(shape.rows * shape.width);
  primitives_.narrow(rows, shape.rows * shape.width, type_, narrowed);
  prepared_ = narrowed;
}

void Products::quantize() {
  const auto [count, width] = shape_;
  const int depth = round_up(width, kRotationSize);
  auto* rotated = rotated_.reserve<float>(count * depth);
  auto* spare = spare_.reserve<float>(count * depth);
  auto* bytes = narrowed_.reserve<std::uint8_t>(count * depth);
  const float* source = rows_;
  if (depth != width) {
    primitives_.engine().clear(spare, sizeof(float) * count * depth);
    primitives_.copy(Stack::dense(rows_, {1, count, width}), {spare, {1, count, width}, {count * depth, depth, 1}});
    source = spare;
  }
  const Stack::Three blocks = {1, count * depth / kRotationSize, kRotationSize};
  primitives_.multiply(Stack::dense(source, blocks),
                       Stack::dense(floats_of(rotation_), {1, kRotationSize, kRotationSize}),
                       Stack::dense(rotated, blocks));
  primitives_.quantize(rotated, count, depth, spare, row_scales_.reserve<float>(count), bytes);
  prepared_ = bytes;
}

void Products::multiply(const Matrix& matrix, Activation activation, const float* residual, float* out) {
  const int rows = shape_.rows;
  const int columns = matrix.shape().columns;
  matrix.multiply(prepared_, rows, out);
  if (type_ == Type::u8) {
    primitives_.scale(out, rows, columns, row_scales_.reserve<float>(rows), matrix.column_scales());
    if (activation == Activation::logits) return;
    primitives_.add(out, rows, columns, matrix.bias(), activation == Activation::gelu, residual);
  } else if (residual != nullptr) {
    primitives_.add(out, 1, rows * columns, residual);
  }
}

void Products::refine(const cpu::LogitRefiner& refiner, int count, int tokens, float* logits) {
  const Mapped inputs(primitives_.engine(), rows_, sizeof(float) * count * shape_.width);
  const Mapped results(primitives_.engine(), logits, sizeof(float) * count * tokens);
  host_.pool.for_each(count, [&](int row, int thread) {
    float* own = results.as<float>() + static_cast<std::size_t>(row) * tokens;
    refiner.refine_copy(inputs.as<float>() + row * shape_.width, own, own, host_.scratch[thread]);
  });
}

}  // namespace fluister::onednn
