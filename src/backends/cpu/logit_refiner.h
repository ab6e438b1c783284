#pragma once

#include <span>

#include "backends/cpu/row_table.h"

namespace fluister::cpu {

// Makes 8-bit logits nearly exact where it matters, at a small part of an exact product's cost.
//
// The embeddings share a large common part, which would use up the bits. So the product is made without it, and it is
// added here. Then the likely tokens are computed again from halves.
class LogitRefiner {
 public:
  LogitRefiner(const RowTable& table, const Tensor& tensor, Loader& loader);

  // What to take from each row of the 8-bit matrix.
  std::span<const float> centre() const { return centre_; }

  // `logits` is that matrix times `input`, with room for whole panels.
  void refine(const float* input, float* logits, Scratch& scratch) const;
  // Likewise, for `rough` logits without that room. `out` may be the same.
  void refine_copy(const float* input, const float* rough, float* out, Scratch& scratch) const;

 private:
  const RowTable& table_;
  int tokens_;
  const Kernels& kernels_;
  std::span<const float> centre_;
};

}  // namespace fluister::cpu
