#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "graph/graph.h"

namespace fluister {

// Generates seeded operands. Every Sampler gives the same sequence on every system.
class Sampler {
 public:
  // Uniform, with a mean of zero.
  std::vector<float> values(int count, float deviation = 1) {
    const float limit = deviation * std::sqrt(3.0f);
    std::vector<float> result(count);
    for (float& value : result) value = limit * (static_cast<float>(engine_()) * 0x1p-30f - 1);
    return result;
  }

  TensorPointer tensor(int rows, int columns, float deviation = 1) {
    return make_tensor("random", rows, columns, values(rows * columns, deviation));
  }

  // A linear layer whose output has about the same variance as its input.
  Affine affine(int outputs, int inputs) {
    return {tensor(outputs, inputs, 1 / std::sqrt(static_cast<float>(inputs))), tensor(1, outputs, 0.3f)};
  }

  Affine norm(int width) { return {tensor(1, width), tensor(1, width, 0.1f)}; }

 private:
  std::minstd_rand engine_;
};

}  // namespace fluister
