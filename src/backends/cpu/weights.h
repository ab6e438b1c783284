#pragma once

#include <map>
#include <memory>
#include <span>

#include "backends/cpu/host_tables.h"
#include "backends/cpu/matrix.h"
#include "graph/device.h"

namespace fluister::cpu {

// The packed form of every tensor of a set of graphs, looked up by tensor.
class Weights final : public DeviceWeights {
 public:
  Weights(std::span<const Graph> graphs, Workers& workers, PreparedParts& prepared, const Cancellation* cancellation);

  const Matrix& matrix(const TensorPointer& weight) const { return *matrices_.at(weight); }
  const HostTables& tables() const { return tables_; }
  const float* vector(const TensorPointer& tensor) const { return vectors_.at(tensor); }

 private:
  void add_vectors(const Affine& weights, Loader& loader);
  void add_floats(const Affine& weights, Loader& loader);
  void add(const Subsample& op, Loader& loader);
  void add(const RelativeAttention& op, Loader& loader);
  void add(const Conv1d& op, Loader& loader);
  void add(const Linear& op, Loader& loader);

  Arena arena_;
  std::map<TensorPointer, std::unique_ptr<Matrix>> matrices_;
  HostTables tables_;
  std::map<TensorPointer, const float*> vectors_;
};

}  // namespace fluister::cpu
