#pragma once

#include "backends/cpu/loader.h"

namespace fluister::cpu {

// A tensor whose single rows are looked up: embeddings and positions. Below float32 it holds halves.
class RowTable {
 public:
  RowTable(const Tensor& tensor, Loader& loader);

  void add_row(int row, float* to, Scratch& scratch) const;
  void find_mean_row(float* mean, Scratch& scratch) const;

  // Only below float32. It lasts until `scratch.rows` is used again.
  const Half* halves(int row, Scratch& scratch) const;

 private:
  int rows_;
  int width_;
  bool is_float16_;
  PreparedPart part_;
};

}  // namespace fluister::cpu
