#pragma once

#include <memory>
#include <string>

#include "graph/ops.h"
#include "parakeet/formats/parakeet_checkpoint.h"

namespace fluister::parakeet {

// A checkpoint's weights in the form that the ops take, with constant factors and batch norms folded in. Like the
// tensors that they come from, they are computed only when a device reads them.
class FoldedWeights {
 public:
  // `checkpoint` must outlive this, but not the tensors that this makes.
  FoldedWeights(const ParakeetCheckpoint& checkpoint, int max_rows);

  // The bias is null if the layer has none.
  Affine layer(const std::string& name) const;
  Affine scaled(const std::string& name, float factor) const;
  // One half of a layer's outputs.
  Affine half(const std::string& name, int index) const;
  Affine depthwise(const std::string& name) const;
  Affine depthwise_with_norm(const std::string& block) const;

  // Transformer-XL's score is (q + u) . key + (q + v) . position. These give the layer for q + u, and the positions
  // with (v - u) . position as their bias. So both terms can use one query.
  Affine queries(const std::string& block) const;
  Affine positions(const std::string& block) const;

  // It takes the layer's input and then its previous output.
  Affine lstm(int index) const;
  // The logits op has no bias. So the bias is one more column, for an input that is 1. Zeros pad it to whole blocks.
  TensorPointer token_logits() const;
  Affine duration_logits() const;

 private:
  class Sinusoids;

  const ParakeetCheckpoint& checkpoint_;
  std::shared_ptr<const Sinusoids> sinusoids_;
};

}  // namespace fluister::parakeet
