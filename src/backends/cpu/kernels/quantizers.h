#pragma once

#include "backends/cpu/kernels/float_kernels.h"

// The kernels that rotate floats and quantize them to int8, written once for all instruction sets in terms of simd.h.
//
// A `Format` is one of the structs of int8_formats.h with two more members: kWeightOffset, and
// set_starts(blocks, count, accumulator_steps), which fills Block::start for a row. A block is four vectors, and step s
// takes lane s of each. So vectors 0 and 1 supply the first two values of each quad.
namespace fluister::cpu {
namespace {

inline constexpr int kBlockVectors = kBlockDepth / kLanes;
inline constexpr float kSmallestScale = 1e-18f;  // A row of zeros must not divide by zero.

// Without random signs, the Hadamard transform would concentrate a regular row, such as a constant one, in a single
// value.
struct RotationSigns {
  float value[kRotationSize];

  constexpr explicit RotationSigns(float magnitude) : value() {
    std::uint32_t state = 1;
    for (float& sign : value) {
      state = state * 747796405u + 2891336453u;
      sign = state >> 31 ? magnitude : -magnitude;
    }
  }
};

// Multiplies `Vectors` vectors by their signs, and then by the Walsh-Hadamard matrix of that size.
template <int Vectors>
void signed_hadamard(const float* row, const float* signs, float* out) {
  Floats x[Vectors];
  FLUISTER_UNROLL
  for (int i = 0; i < Vectors; ++i) x[i] = hadamard(load(row + i * kLanes) * load(signs + i * kLanes));
  FLUISTER_UNROLL
  for (int span = 1; span < Vectors; span *= 2) {
    FLUISTER_UNROLL
    for (int pair = 0; pair < Vectors / 2; ++pair) {
      const int first = pair / span * 2 * span + pair % span;
      const Floats difference = x[first] - x[first + span];
      x[first] = x[first] + x[first + span];
      x[first + span] = difference;
    }
  }
  FLUISTER_UNROLL
  for (int i = 0; i < Vectors; ++i) store(x[i], out + i * kLanes);
}

inline void rotate_head(const float* row, float* out) {
  static constexpr RotationSigns kSigns(0.125f);
  signed_hadamard<kBlockVectors>(row, kSigns.value, out);
}

inline void rotate(const float* row, int size, float* out) {
  static constexpr RotationSigns kSigns(0.0883883476f);  // 1 / sqrt(128)
  for (int i = 0; i < size; i += kRotationSize) signed_hadamard<kRotationSize / kLanes>(row + i, kSigns.value, out + i);
}

inline void round_block(const float* values, float factor, Block& block) {
  const auto scaled = [&](int vector) { return load(values + vector * kLanes) * splat(factor); };
  store_quads(scaled(0), scaled(1), scaled(2), scaled(3), &block.quads[0][0]);
}

inline Floats squares_of_pair(const Floats (&x)[kBlockVectors], int first) {
  return multiply_add(x[first], x[first], x[first + 1] * x[first + 1]);
}

// The largest sum of squares among the 16-bit accumulators of a block. A run of half a block is half of the lanes.
template <int AccumulatorSteps>
float largest_squared_norm(const Floats (&x)[kBlockVectors]) {
  const Floats first = squares_of_pair(x, 0);
  const Floats last = squares_of_pair(x, 2);
  if constexpr (AccumulatorSteps == kBlockSteps) return larger_half_sum(fold_halves(first, last));
  return larger(larger_half_sum(first), larger_half_sum(last));
}

inline Floats largest_of_four(const Floats (&x)[kBlockVectors]) {
  return maximum(maximum(x[0], x[1]), maximum(x[2], x[3]));
}

template <typename Format, int AccumulatorSteps>
float scale_within(const float* row, int size, const Limits& limits) {
  Floats values = splat(0);
  Floats pairs = splat(0);
  float squared_norm = 0;
  for (const float* end = row + size; row != end; row += kBlockDepth) {
    Floats x[kBlockVectors];
    FLUISTER_UNROLL
    for (int i = 0; i < kBlockVectors; ++i) x[i] = absolute(load(row + i * kLanes));
    values = maximum(values, largest_of_four(x));
    if constexpr (Format::kHasInt16Sums) {
      pairs = maximum(pairs, maximum(x[0] + x[1], x[2] + x[3]));
      squared_norm = larger(squared_norm, largest_squared_norm<AccumulatorSteps>(x));
    }
  }
  const float scale = largest_of(maximum(values * splat(1 / limits.value), pairs * splat(1 / limits.pair)));
  return larger(larger(scale, square_root(squared_norm) / limits.accumulator_norm), kSmallestScale);
}

template <typename Format>
void quantize(const float* row, int size, const Limits& limits, Block* out) {
  const float scale = limits.accumulator_steps == kBlockSteps
                          ? scale_within<Format, kBlockSteps>(row, size, limits)
                          : scale_within<Format, kBlockSteps / 2>(row, size, limits);
  const int blocks = size / kBlockDepth;
  for (int block = 0; block < blocks; ++block) {
    round_block(row + block * kBlockDepth, 1 / scale, out[block]);
    out[block].scale = scale;
  }
  Format::set_starts(out, blocks, limits.accumulator_steps);
}

// There are three loops, because one would have such a long chain of dependent instructions that the CPU could not
// overlap the blocks. Until the last loop, a block's quads hold the vector from which its scale is reduced.
template <typename Format>
float exponentiate_to_int8(float* scores, int size, float largest_score, Block* out) {
  const Floats top = splat(largest_score);
  const Floats floor = splat(-40);  // 2^-40 is negligible, and its square is not subnormal.
  const int blocks = size / kBlockDepth;
  const auto spare_room = [&](int block) { return reinterpret_cast<float*>(out[block].quads); };
  Floats sum = splat(0);
  for (int block = 0; block < blocks; ++block) {
    float* values = scores + block * kBlockDepth;
    Floats x[kBlockVectors];
    FLUISTER_UNROLL
    for (int i = 0; i < kBlockVectors; ++i) {
      x[i] = rough_power_of_two(maximum(load(values + i * kLanes) - top, floor));
      store(x[i], values + i * kLanes);
    }
    sum = sum + ((x[0] + x[1]) + (x[2] + x[3]));
    store(Format::kHasInt16Sums ? fold_halves(squares_of_pair(x, 0), squares_of_pair(x, 2)) : largest_of_four(x),
          spare_room(block));
  }
  for (int block = 0; block < blocks; ++block) {
    const Floats parts = load(spare_room(block));
    out[block].scale = Format::kHasInt16Sums
                           ? square_root(larger_half_sum(parts)) * (1 / Format::kProbabilities.accumulator_norm)
                           : largest_of(parts) * (1 / Format::kProbabilities.value);
  }
  for (int block = 0; block < blocks; ++block)
    round_block(scores + block * kBlockDepth, 1 / out[block].scale, out[block]);
  return sum_of(sum);
}

template <typename Format>
void quantize_values(const float* values, std::ptrdiff_t stride, std::uint8_t* out) {
  const auto at = [&](int step, int member) { return load(values + (step + member * kBlockSteps) * stride); };
  Floats largest_value = splat(0);
  Floats squares[2] = {};
  for (int step = 0; step < kBlockSteps; ++step) {
    FLUISTER_UNROLL
    for (int member = 0; member < 4; ++member) {
      const Floats value = at(step, member);
      largest_value = maximum(largest_value, absolute(value));
      squares[member / 2] = multiply_add(value, value, squares[member / 2]);
    }
  }
  const Floats by_value = largest_value * splat(1 / Format::kValues.value);
  const Floats by_norm = square_root(maximum(squares[0], squares[1])) * splat(1 / Format::kValues.accumulator_norm);
  const Floats scale = maximum(maximum(by_value, by_norm), splat(kSmallestScale));
  store(scale, reinterpret_cast<float*>(out + kPanelBlockBytes));
  const Floats factor = splat(1) / scale;
  for (int step = 0; step < kBlockSteps; ++step, out += 4 * kPanelColumns)
    store_quads(at(step, 0) * factor, at(step, 1) * factor, at(step, 2) * factor, at(step, 3) * factor, out);
}

}  // namespace
}  // namespace fluister::cpu
