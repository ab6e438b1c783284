#include "whisper/formats/random_weights.h"

#include <cmath>
#include <memory>
#include <random>

#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

// Values are uniform within `reach` of `middle`.
struct Spread {
  float middle;
  float reach;
};

Spread spread_of(const TensorSlot& slot) {
  if (slot.role == TensorRole::gain) return {1, 0.1f};
  if (slot.role != TensorRole::matrix && slot.role != TensorRole::convolution) return {0, 0.1f};
  // A variance of 1 / columns.
  return {0, std::sqrt(3 / static_cast<float>(slot.columns()))};
}

// Each value is a hash of its index, so the order of reads does not matter.
class RandomTensor final : public Tensor {
 public:
  RandomTensor(const TensorSlot& slot, std::uint32_t seed)
      : Tensor(slot.name, slot.rows(), slot.columns()), spread_(spread_of(slot)), seed_(seed) {}

  void read_rows(int first_row, std::span<float> values) const override {
    const Spread spread = spread_;
    std::uint32_t place = seed_ + static_cast<std::uint32_t>(first_row) * columns();
    for (float& value : values) {
      std::uint32_t bits = place++;
      for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 15) * 0x9e3779b1u;
      value = spread.middle + spread.reach * (static_cast<float>(static_cast<std::int32_t>(bits)) * 0x1p-31f);
    }
  }

 private:
  Spread spread_;
  std::uint32_t seed_;
};

}  // namespace

WhisperCheckpoint::Tensors random_weights(const Dimensions& dimensions, std::uint32_t seed) {
  WhisperCheckpoint::Tensors tensors;
  std::mt19937 seeds(seed);
  for (const TensorSlot& slot : tensor_layout(dimensions)) {
    tensors.emplace(slot.name, std::make_shared<RandomTensor>(slot, seeds()));
  }
  return tensors;
}

}  // namespace fluister
