#pragma once

#include <cstdint>
#include <string>

#include "graph/tensor.h"

namespace fluister {

// Values are uniform within `reach` of `middle`.
struct Spread {
  float middle;
  float reach;
};

inline constexpr Spread kGainSpread = {1, 0.1f};
inline constexpr Spread kBiasSpread = {0, 0.1f};

// The spread with which a matrix preserves the variance of its input.
Spread matrix_spread(int columns);

// Its values are computed on demand, and take no memory.
TensorPointer make_random_tensor(std::string name, int rows, int columns, Spread spread, std::uint32_t seed);

}  // namespace fluister
