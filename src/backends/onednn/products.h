#pragma once

#include "backends/cpu/workers.h"
#include "backends/onednn/weights.h"

namespace fluister::onednn {

// Linear layers, at any precision.
class Products {
 public:
  Products(Primitives& primitives, cpu::Workers& host);

  // Converts rows to the form that multiply() reads. The result is valid until the next call, and matrices of the same
  // depth can share it.
  void prepare(const float* rows, Shape shape);
  // `residual` may be null.
  void multiply(const Matrix& matrix, Activation activation, const float* residual, float* out);

  // Refines `logits`, which is [count][tokens] and was computed from the first `count` prepared rows.
  void refine(const cpu::LogitRefiner& refiner, int count, int tokens, float* logits);

 private:
  void quantize();

  Primitives& primitives_;
  cpu::Workers& host_;
  Type type_;
  DeviceMemory rotation_;
  DeviceScratch rotated_;
  DeviceScratch spare_;
  DeviceScratch row_scales_;
  DeviceScratch narrowed_;

  const float* rows_ = nullptr;
  Shape shape_;
  const void* prepared_ = nullptr;
};

}  // namespace fluister::onednn
