#pragma once

#include <span>
#include <vector>

#include "backends/cpu/loader.h"
#include "backends/onednn/primitives.h"
#include "graph/graph.h"

namespace fluister::onednn {

// The weight and bias of a convolution. A linear layer is a convolution with one tap, because oneDNN's convolution,
// unlike its matmul, has kernels with reordered weights in every version and for every instruction set.
class Matrix {
 public:
  // `shape` is for the largest number of rows. If `centre` is not empty, it is first subtracted from each row of
  // weights, and must outlive this object.
  Matrix(const Affine& weights, const ConvolutionShape& shape, Primitives& primitives, cpu::Loader& loader,
         std::span<const float> centre = {});

  // At int8, the depth is padded to a multiple of kRotationSize.
  const ConvolutionShape& shape() const { return shape_; }
  const char* kernel_name() const { return primitives_.convolution(shape_).name(); }

  // At int8 the result is the integer sums, without scales, bias or activation.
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
  // These three are used only at int8.
  std::span<const std::byte> plain_int8_;
  DeviceMemory offset_cancellation_;
  DeviceMemory column_scales_;
  // The weights are reordered at their first use, because another device may be the one that runs their graph.
  // Different numbers of rows may need different layouts.
  mutable std::vector<Reordered> reordered_;
};

}  // namespace fluister::onednn
