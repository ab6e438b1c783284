#pragma once

#include <map>

#include "backends/cpu/logit_refiner.h"
#include "backends/cpu/row_table.h"
#include "graph/run.h"

namespace fluister::cpu {

// The weights that stay on the host even if the device is a GPU. The host uses them to look up embeddings and to refine
// logits.
class HostTables {
 public:
  const RowTable& add(const TensorPointer& tensor, Loader& loader) {
    return tables_.try_emplace(tensor, *tensor, loader).first->second;
  }

  void add(const Embed& op, Loader& loader) {
    add(op.tokens, loader);
    add(op.positions, loader);
  }

  const LogitRefiner& add_refiner(const TensorPointer& weight, Loader& loader) {
    return refiners_.try_emplace(weight, add(weight, loader), *weight, loader).first->second;
  }

  const RowTable& table(const TensorPointer& tensor) const { return tables_.at(tensor); }

  // Null unless `weight` is the matrix of a quantized logits layer.
  const LogitRefiner* refiner(const TensorPointer& weight) const {
    const auto found = refiners_.find(weight);
    return found == refiners_.end() ? nullptr : &found->second;
  }

  // Computes one row of `op`.
  void embed(const Embed& op, const Run& run, int row, float* to, Scratch& scratch) const {
    std::fill_n(to, op.tokens->columns(), 0.0f);
    table(op.tokens).add_row(run.tokens[row], to, scratch);
    table(op.positions).add_row(run.positions[row], to, scratch);
  }

 private:
  std::map<TensorPointer, RowTable> tables_;
  std::map<TensorPointer, LogitRefiner> refiners_;
};

}  // namespace fluister::cpu
