#pragma once

#include <span>

#include "backends/onednn/cache.h"

namespace fluister::onednn {

// Attention, as a matmul, a softmax and a matmul.
class Attender {
 public:
  explicit Attender(Primitives& primitives);

  // Call this before a run's first self-attention.
  void upload_masks(std::span<const RowGroup> groups);

  // `queries` and `out` must have spare rows after the live ones, which `groups` divides. Of `run`, only `padding` and
  // `cancellation` are used.
  void attend(const Attention& op, CacheLayer source, std::span<const RowGroup> groups, const Run& run,
              const float* queries, float* out);

  // Writes one head's columns of the op attention_scores. `out` is in host memory, with a row stride of `out_width`.
  void write_scores(const AttentionScores::Head& head, const Run& run, const float* queries, float* out, int out_width);

 private:
  struct Operands {
    const float* queries;
    Stack keys;
    Stack values;
    const float* mask;  // [rows][slots], added to the scores. May be null.
    float* out;
    KeyValueCache* cross;  // The cache whose keys may be reordered. May be null.
    int layer;
  };

  void attend(const Operands& operands, int rows, const Cancellation* cancellation);
  const float* scale(const float* queries, std::span<const RowGroup> groups, int width);
  void score(const Operands& operands, const Stack& queries, const Stack& keys, const Stack& scores);
  std::size_t mask_size(const RowGroup& group) const;

  Primitives& primitives_;
  Engine& engine_;
  DeviceScratch scaled_queries_;
  DeviceScratch scores_;
  DeviceScratch weighed_;
  DeviceScratch masks_;
  const float* uploaded_masks_ = nullptr;
};

}  // namespace fluister::onednn
