#pragma once

#include <map>
#include <span>

#include "backends/cpu/host_tables.h"
#include "backends/onednn/matrix.h"
#include "graph/device.h"

namespace fluister::onednn {

// The type that a linear layer's input has at `precision`.
Type input_type(Precision precision);

// The embeddings stay on the host, which looks up tokens and refines logits. All other weights are in device memory.
class Weights final : public DeviceWeights {
 public:
  Weights(std::span<const Graph> graphs, Primitives& primitives, cpu::Workers& host, PreparedParts& prepared,
          const Cancellation* cancellation);

  const Matrix& matrix(const TensorPointer& weight) const { return matrices_.at(weight); }
  // A table of positional embeddings is followed by spare rows.
  const float* floats(const TensorPointer& tensor) const { return floats_of(floats_.at(tensor)); }
  const cpu::HostTables& tables() const { return tables_; }

 private:
  void add_floats(const TensorPointer& tensor, const cpu::Loader& loader);
  void add(const Conv1d& op, Shape input, cpu::Loader& loader);
  void add(const Linear& op, Shape input, cpu::Loader& loader);

  Primitives& primitives_;
  Arena arena_;
  std::map<TensorPointer, Matrix> matrices_;
  std::map<TensorPointer, DeviceMemory> floats_;
  cpu::HostTables tables_;
};

}  // namespace fluister::onednn
