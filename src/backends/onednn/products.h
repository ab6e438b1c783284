#pragma once

#include "backends/cpu/workers.h"
#include "backends/onednn/weights.h"

namespace fluister::onednn {

// Linear layers, at any precision.
class Products {
 public:
  Products(Primitives& primitives, cpu::Workers& host);

  // Brings rows into the form that multiply() reads, until the next call. Matrices of one depth can share that.
  void prepare(const float* rows, Shape shape);
  // `residual` may be null.
  void multiply(const Matrix& matrix, Activation activation, const float* residual, float* out);

  // `logits` are `count` rows of `tokens`, made from as many of the prepared rows.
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
