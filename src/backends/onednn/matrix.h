#pragma once

#include <span>
#include <vector>

#include "backends/cpu/loader.h"
#include "backends/onednn/primitives.h"
#include "graph/graph.h"

namespace fluister::onednn {

// The weight and the bias of a convolution. A linear layer is one with a single tap: unlike oneDNN's matmul, that has
// kernels with reordered weights in every version and for every instruction set.
class Matrix {
 public:
  // `shape` is that of the most rows. `centre`, unless empty, is first taken from each row of weights,
  // and must outlive this.
  Matrix(const Affine& weights, const ConvolutionShape& shape, Primitives& primitives, cpu::Loader& loader,
         std::span<const float> centre = {});

  // At 8 bits, the depth is padded to whole rotations.
  const ConvolutionShape& shape() const { return shape_; }
  const char* kernel_name() const { return primitives_.convolution(shape_).name(); }

  // At 8 bits the result is whole sums, without scales, bias or activation.
  void multiply(const void* input, int rows, float* out) const;
  const float* column_scales() const { return floats_of(column_scales_); }
  const float* bias() const { return floats_of(bias_); }

 private:
  struct Reordered {
    dnnl::memory::desc layout;
    DeviceMemory memory;
  };

  Reordered plain_weights() const;
  void load_int8(cpu::Loader& loader);
  dnnl::memory::desc plain_layout(Type type) const;
  Reordered reorder(const Reordered& source, const dnnl::memory::desc& layout) const;
  const void* weights_for(const Kernel& kernel) const;

  Primitives& primitives_;
  ConvolutionShape shape_;
  cpu::Workers& host_;
  TensorPointer weight_;
  std::span<const float> centre_;
  DeviceMemory bias_;
  // Only at 8 bits.
  std::span<const std::byte> plain_int8_;
  DeviceMemory offset_cancellation_;
  DeviceMemory column_scales_;
  // Made at the first use, since another device may run their graph. Another number of rows may get another layout.
  mutable std::vector<Reordered> reordered_;
};

}  // namespace fluister::onednn
