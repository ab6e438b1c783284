#pragma once

#include <memory>
#include <string>

#include "backends/cpu/loader.h"
#include "graph/graph.h"

namespace fluister::cpu {

// A weight matrix and its bias, packed in panels of kPanelColumns outputs. With fluister's own kernels each result
// depends only on its own input row, so the number of threads and the rest of the batch cannot change it.
class Matrix {
 public:
  explicit Matrix(const Tensor& weight) : depth_(weight.columns()), columns_(weight.rows()) {}
  virtual ~Matrix() = default;

  int depth() const { return depth_; }
  int columns() const { return columns_; }
  int panels() const { return divide_up(columns_, kPanelColumns); }

  // prepare() converts an input row to the form that multiply() reads, which takes prepared_bytes(). Matrices of the
  // same class and shape can share a prepared row.
  virtual std::size_t prepared_bytes() const = 0;
  virtual void prepare(const float* row, std::byte* prepared, Scratch& scratch) const = 0;

  virtual std::string kernel() const = 0;

  // Computes whole panels, and writes each at its own columns of `out`.
  virtual void multiply(const std::byte* prepared, int rows, Range panels, Rows out) const = 0;

 private:
  int depth_;
  int columns_;
};

// A prepared row of this matrix starts with the row's floats, so a caller may write them there without prepare().
std::unique_ptr<Matrix> pack_floats(const Affine& weights, Loader& loader);

// Rotates the weights and quantizes them to int8, with one scale for each row. If `centre` is not empty, it is first
// subtracted from each row.
std::unique_ptr<Matrix> pack_int8(const Affine& weights, Loader& loader, std::span<const float> centre = {});

// Packs the weights for the workers' matrix provider, at its precision. `centre` is as for pack_int8().
std::unique_ptr<Matrix> pack_for_provider(const Affine& weights, Loader& loader, std::span<const float> centre = {});

// Pads `depth` values with zeros to a multiple of kRotationSize, and rotates them. The result is in `scratch.floats`.
std::span<const float> rotated(const Kernels& kernels, const float* row, int depth, Scratch& scratch);

// Writes one quantized row as a column of a panel for Kernels::multiply_int8.
void put_column(std::span<const Block> row, std::uint8_t offset, int column, std::uint8_t* panel);

}  // namespace fluister::cpu
