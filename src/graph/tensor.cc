#include "graph/tensor.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/half.h"

namespace fluister {
namespace {

class MemoryTensor final : public Tensor {
 public:
  MemoryTensor(std::string name, int rows, int columns, std::vector<float> values)
      : Tensor(std::move(name), rows, columns), values_(std::move(values)) {}

  void read_rows(int first_row, std::span<float> values) const override {
    std::copy_n(values_.data() + static_cast<std::size_t>(first_row) * columns(), values.size(), values.data());
  }

 private:
  std::vector<float> values_;
};

}  // namespace

std::vector<float> Tensor::read_all() const {
  std::vector<float> values(static_cast<std::size_t>(rows_) * columns_);
  read_rows(0, values);
  return values;
}

void Tensor::read_rows_checked(int first_row, std::span<float> values) const {
  // Trained weights are far smaller than this, and larger ones could overflow a matmul.
  constexpr float kLargestWeight = kLargestHalf;
  read_rows(first_row, values);
  int misses = 0;  // The loop has no early exit, so that it vectorizes.
  for (const float value : values) misses |= std::fabs(value) <= kLargestWeight ? 0 : 1;
  if (misses != 0) {
    fail(ErrorKind::bad_model,
         "The model is damaged: tensor '{}' has a value that is not a number or is beyond {}. Download it again.",
         name_, kLargestWeight);
  }
}

std::vector<float> Tensor::read_all_checked() const {
  std::vector<float> values(static_cast<std::size_t>(rows_) * columns_);
  read_rows_checked(0, values);
  return values;
}

TensorPointer make_tensor(std::string name, int rows, int columns, std::vector<float> values) {
  if (values.size() != static_cast<std::size_t>(rows) * columns) {
    fail(ErrorKind::invalid_argument, "Tensor '{}' is {} x {} but has {} values.", name, rows, columns, values.size());
  }
  return std::make_shared<MemoryTensor>(std::move(name), rows, columns, std::move(values));
}

std::vector<float> transposed(std::span<const float> values, int rows, int columns) {
  std::vector<float> result;
  result.reserve(values.size());
  for (; !values.empty(); values = values.subspan(rows * columns)) {
    for (int column = 0; column < columns; ++column) {
      for (int row = 0; row < rows; ++row) result.push_back(values[row * columns + column]);
    }
  }
  return result;
}

}  // namespace fluister
