#pragma once

#include "backends/cpu/loader.h"

namespace fluister::cpu {

// A tensor whose rows are looked up one at a time: token or positional embeddings. At a precision below float32 it
// holds float16.
class RowTable {
 public:
  RowTable(const Tensor& tensor, Loader& loader);

  void add_row(int row, float* to, Scratch& scratch) const;
  void find_mean_row(float* mean, Scratch& scratch) const;

  // Only for a precision below float32. The result is valid until `scratch.rows` is used again.
  const Half* halves(int row, Scratch& scratch) const;

 private:
  int rows_;
  int width_;
  bool is_float16_;
  PreparedPart part_;
};

}  // namespace fluister::cpu
