#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fluister {

// A matrix of weights, wherever and however it is stored. Devices see only its values, and pack them their own way.
// A vector is one row. A convolution's weight is [output][input * 3], the three taps innermost.
class Tensor {
 public:
  Tensor(std::string name, int rows, int columns) : name_(std::move(name)), rows_(rows), columns_(columns) {}
  virtual ~Tensor() = default;

  const std::string& name() const { return name_; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }

  // Fills `values`, a whole number of rows. Many threads may call this at once.
  virtual void read_rows(int first_row, std::span<float> values) const = 0;

  std::vector<float> read_all() const;

  // Like those, but they throw at a value that no trained model has.
  void read_rows_checked(int first_row, std::span<float> values) const;
  std::vector<float> read_all_checked() const;

 private:
  std::string name_;
  int rows_;
  int columns_;
};

using TensorPointer = std::shared_ptr<const Tensor>;

// A tensor that holds its `values`, row after row.
TensorPointer make_tensor(std::string name, int rows, int columns, std::vector<float> values);

}  // namespace fluister
