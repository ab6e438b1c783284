#pragma once

#include <memory>
#include <string>

#include "backends/cpu/loader.h"
#include "graph/graph.h"

namespace fluister::cpu {

// A weight and its bias, packed in panels of kPanelColumns outputs.
// With our own kernels each result depends on its own row only, so neither threads nor other rows can change it.
class Matrix {
 public:
  explicit Matrix(const Tensor& weight) : depth_(weight.columns()), columns_(weight.rows()) {}
  virtual ~Matrix() = default;

  int depth() const { return depth_; }
  int columns() const { return columns_; }
  int panels() const { return divide_up(columns_, kPanelColumns); }

  // An input row in the form that multiply() reads. Matrices of one kind and shape can share it.
  virtual std::size_t prepared_bytes() const = 0;
  virtual void prepare(const float* row, std::byte* prepared, Scratch& scratch) const = 0;

  virtual std::string kernel() const = 0;

  // Writes whole panels, at their own columns of `out`.
  virtual void multiply(const std::byte* prepared, int rows, Range panels, Rows out) const = 0;

 private:
  int depth_;
  int columns_;
};

std::unique_ptr<Matrix> pack_floats(const Affine& weights, Loader& loader);

// Rotated and rounded to 8 bits, with a scale for each row. `centre` is first taken from each row, unless empty.
std::unique_ptr<Matrix> pack_int8(const Affine& weights, Loader& loader, std::span<const float> centre = {});

// For the workers' matrix provider, at its precision. `centre` is as above.
std::unique_ptr<Matrix> pack_for_provider(const Affine& weights, Loader& loader, std::span<const float> centre = {});

// Rotates `depth` values, padded with zeros to whole rotations. The result lies in `scratch.floats`.
std::span<const float> rotated(const Kernels& kernels, const float* row, int depth, Scratch& scratch);

// Writes one quantized row as a column of a panel for Kernels::multiply_int8.
void put_column(std::span<const Block> row, std::uint8_t offset, int column, std::uint8_t* panel);

}  // namespace fluister::cpu
