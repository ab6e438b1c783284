#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fluister {

// A read-only matrix of weights, independent of its file format. Devices see only its values as floats, and pack them
// in their own way. A vector has one row. A convolution's weight is [output][input * 3], with the three taps innermost.
class Tensor {
 public:
  Tensor(std::string name, int rows, int columns) : name_(std::move(name)), rows_(rows), columns_(columns) {}
  virtual ~Tensor() = default;

  const std::string& name() const { return name_; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }

  // Reads a whole number of rows into `values`. Thread-safe.
  virtual void read_rows(int first_row, std::span<float> values) const = 0;

  std::vector<float> read_all() const;

  // Like read_rows() and read_all(), but these throw at a value that no trained model has, such as NaN.
  void read_rows_checked(int first_row, std::span<float> values) const;
  std::vector<float> read_all_checked() const;

 private:
  std::string name_;
  int rows_;
  int columns_;
};

using TensorPointer = std::shared_ptr<const Tensor>;

// A tensor in memory. `values` is row-major.
TensorPointer make_tensor(std::string name, int rows, int columns, std::vector<float> values);

// Transposes each of the consecutive `rows` x `columns` matrices in `values`.
std::vector<float> transposed(std::span<const float> values, int rows, int columns);

}  // namespace fluister
