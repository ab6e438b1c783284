#pragma once

#include <map>
#include <span>

#include "backends/cpu/logit_refiner.h"
#include "backends/onednn/matrix.h"
#include "graph/device.h"

namespace fluister::onednn {

// The type that a linear layer's input has at `precision`.
Type input_type(Precision precision);

// Embeddings stay with the host, which looks up tokens and refines logits. All else is in device memory.
class Weights final : public DeviceWeights {
 public:
  Weights(std::span<const Graph> graphs, Primitives& primitives, cpu::Workers& host, PreparedParts& prepared,
          const Cancellation* cancellation);

  const Matrix& matrix(const TensorPointer& weight) const { return matrices_.at(weight); }
  // A table of positions has spare rows.
  const float* floats(const TensorPointer& tensor) const { return floats_of(floats_.at(tensor)); }
  const cpu::RowTable& table(const TensorPointer& tensor) const { return tables_.at(tensor); }
  const cpu::LogitRefiner* refiner(const TensorPointer& weight) const;  // Or null.

 private:
  void add_floats(const TensorPointer& tensor, const cpu::Loader& loader);
  const cpu::RowTable& add_table(const TensorPointer& tensor, cpu::Loader& loader);
  void add(const Conv1d& op, Shape input, cpu::Loader& loader);
  void add(const Linear& op, Shape input, cpu::Loader& loader);

  Primitives& primitives_;
  Arena arena_;
  std::map<TensorPointer, Matrix> matrices_;
  std::map<TensorPointer, DeviceMemory> floats_;
  std::map<TensorPointer, cpu::RowTable> tables_;
  std::map<TensorPointer, cpu::LogitRefiner> refiners_;
};

}  // namespace fluister::onednn
