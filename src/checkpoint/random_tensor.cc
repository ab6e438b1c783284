#include "checkpoint/random_tensor.h"

#include <cmath>
#include <memory>
#include <utility>

namespace fluister {
namespace {

// Each value is a hash of its index, so the order of reads does not matter.
class RandomTensor final : public Tensor {
 public:
  RandomTensor(std::string name, int rows, int columns, Spread spread, std::uint32_t seed)
      : Tensor(std::move(name), rows, columns), spread_(spread), seed_(seed) {}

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

Spread matrix_spread(int columns) { return {0, std::sqrt(3 / static_cast<float>(columns))}; }

TensorPointer make_random_tensor(std::string name, int rows, int columns, Spread spread, std::uint32_t seed) {
  return std::make_shared<RandomTensor>(std::move(name), rows, columns, spread, seed);
}

}  // namespace fluister
