#pragma once

#include <span>

#include "backends/cpu/row_table.h"

namespace fluister::cpu {

// Makes the top logits of an int8 matmul nearly exact, at a small fraction of the cost of an exact matmul.
//
// The token embeddings share a large mean vector, which would use up most of the int8 range. So the matrix is quantized
// without that mean, and its contribution is added back here. Then the logits of the most likely tokens are recomputed
// from float16 embeddings.
class LogitRefiner {
 public:
  LogitRefiner(const RowTable& table, const Tensor& tensor, Loader& loader);

  // The mean embedding, which must be subtracted from each row of the matrix before quantization.
  std::span<const float> centre() const { return centre_; }

  // `logits` holds the product of that matrix and `input`, and must have room for whole panels.
  void refine(const float* input, float* logits, Scratch& scratch) const;
  // Like refine(), for `rough` logits without that extra room. `out` may be the same as `rough`.
  void refine_copy(const float* input, const float* rough, float* out, Scratch& scratch) const;

 private:
  const RowTable& table_;
  int tokens_;
  const Kernels& kernels_;
  std::span<const float> centre_;
};

}  // namespace fluister::cpu
