#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "backends/cpu/host_tables.h"
#include "backends/gpu/context.h"
#include "graph/device.h"

namespace fluister::gpu {

// Panels of weights in one buffer.
struct MatrixPart {
  std::unique_ptr<Buffer> buffer;
  int first_panel;
  int panels;
};

using Matrix = std::vector<MatrixPart>;

// Every tensor is packed on the host, and is uploaded when a program first needs it. So a GPU that only encodes holds
// only the encoder's weights. The embeddings stay on the host, which looks up tokens and refines logits.
class Weights final : public DeviceWeights {
 public:
  Weights(std::span<const Graph> graphs, Context& context, PreparedParts& prepared, const Cancellation* cancellation);

  const cpu::HostTables& tables() const { return tables_; }

  // One matrix with the output columns of all `weights` side by side.
  const Matrix& matrix(const std::vector<TensorPointer>& weights) const;
  // One buffer with the rows of all `tensors` in order, as float32.
  const Buffer& floats(const std::vector<TensorPointer>& tensors) const;

 private:
  void add_panels(const Affine& weights, cpu::Loader& loader, std::span<const float> centre = {});
  void add_float_panels(const Affine& weights, cpu::Loader& loader);
  void add_floats(const Affine& weights, cpu::Loader& loader);
  void add_floats(const TensorPointer& tensor, cpu::Loader& loader);
  // Uploads `count` bytes, starting at `first`, of the concatenated packed tensors.
  std::unique_ptr<Buffer> upload(const std::vector<TensorPointer>& tensors, std::size_t first, std::size_t count) const;
  std::size_t bytes_of(const std::vector<TensorPointer>& tensors) const;

  Context& context_;
  Arena arena_;
  cpu::HostTables tables_;
  std::map<TensorPointer, PreparedPart> packed_;
  mutable std::map<std::vector<TensorPointer>, Matrix> matrices_;
  mutable std::map<std::vector<TensorPointer>, std::unique_ptr<Buffer>> floats_;
};

}  // namespace fluister::gpu
