#pragma once

#include "backends/cpu/kernels/float_kernels.h"

// The kernels that rotate floats and quantize them to int8, written once for all instruction sets in terms of simd.h.
//
// A `Format` is one of the structs of int8_formats.h with two more members: kWeightOffset and start_of(quads, steps). A
// block is eight vectors, and a quad takes the same SIMD lane from four consecutive vectors. So vectors 0, 1, 4 and 5
// supply the first two values of each quad.
namespace fluister::cpu {
namespace {

inline constexpr int kBlockVectors = kBlockDepth / kLanes;
inline constexpr float kSmallestScale = 1e-18f;  // A row of zeros must not divide by zero.

constexpr int half_of(int vector) { return vector % 4 / 2; }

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

inline void hadamard_of_block(const float* row, const float* signs, Floats (&x)[kBlockVectors]) {
  for (int i = 0; i < kBlockVectors; ++i) x[i] = hadamard(load(row + i * kLanes) * load(signs + i * kLanes));
  const auto butterflies = [&]<int Span>() {
    for (int pair = 0; pair < kBlockVectors / 2; ++pair) {
      const int first = pair / Span * 2 * Span + pair % Span;
      const Floats difference = x[first] - x[first + Span];
      x[first] = x[first] + x[first + Span];
      x[first + Span] = difference;
    }
  };
  butterflies.template operator()<1>();
  butterflies.template operator()<2>();
  butterflies.template operator()<4>();
}

inline void rotate_head(const float* row, float* out) {
  static constexpr RotationSigns kSigns(0.125f);
  Floats x[kBlockVectors];
  hadamard_of_block(row, kSigns.value, x);
  for (int i = 0; i < kBlockVectors; ++i) store(x[i], out + i * kLanes);
}

inline void rotate(const float* row, int size, float* out) {
  static_assert(kRotationSize == 2 * kBlockDepth);
  static constexpr RotationSigns kSigns(0.0883883476f);  // 1 / sqrt(128)
  for (const float* end = row + size; row != end; row += kRotationSize, out += kRotationSize) {
    Floats x[kBlockVectors];
    hadamard_of_block(row, kSigns.value, x);
    for (int i = 0; i < kBlockVectors; ++i) store(x[i], out + i * kLanes);
    hadamard_of_block(row + kBlockDepth, kSigns.value + kBlockDepth, x);
    for (int i = 0; i < kBlockVectors; ++i) {
      const Floats first = load(out + i * kLanes);
      store(first + x[i], out + i * kLanes);
      store(first - x[i], out + kBlockDepth + i * kLanes);
    }
  }
}

inline void round_block(const float* values, float factor, Block& block) {
  for (int step = 0; step < kBlockSteps; step += kLanes, values += 4 * kLanes) {
    const auto scaled = [&](int vector) { return load(values + vector * kLanes) * splat(factor); };
    store_quads(scaled(0), scaled(1), scaled(2), scaled(3), &block.quads[0][0] + 4 * step);
  }
}

template <typename Format, int AccumulatorSteps>
float scale_within(const float* row, int size, const Limits& limits) {
  Floats values = splat(0);
  Floats pairs = splat(0);
  float squared_norm = 0;
  for (const float* end = row + size; row != end; row += 4 * AccumulatorSteps) {
    Floats squares[2] = {};
    for (int i = 0; i < 4 * AccumulatorSteps / kLanes; i += 2) {
      const Floats first = absolute(load(row + i * kLanes));
      const Floats second = absolute(load(row + (i + 1) * kLanes));
      values = maximum(values, maximum(first, second));
      if constexpr (Format::kHasInt16Sums) {
        pairs = maximum(pairs, first + second);
        squares[half_of(i)] = multiply_add(first, first, multiply_add(second, second, squares[half_of(i)]));
      }
    }
    if constexpr (Format::kHasInt16Sums) {
      squared_norm = larger(squared_norm, larger(sum_of(squares[0]), sum_of(squares[1])));
    }
  }
  const float scale = largest_of(maximum(values * splat(1 / limits.value), pairs * splat(1 / limits.pair)));
  return larger(larger(scale, square_root(squared_norm) / limits.accumulator_norm), kSmallestScale);
}

template <typename Format, int AccumulatorSteps>
void quantize_in_runs(const float* row, int size, const Limits& limits, Block* out) {
  const float scale = scale_within<Format, AccumulatorSteps>(row, size, limits);
  for (const float* end = row + size; row != end; row += kBlockDepth, ++out) {
    round_block(row, 1 / scale, *out);
    out->start[1] = 0;
    for (int step = 0; step < kBlockSteps; step += AccumulatorSteps) {
      out->start[step / AccumulatorSteps] = Format::start_of(&out->quads[0][0] + 4 * step, AccumulatorSteps);
    }
    out->scale = scale;
  }
}

template <typename Format>
void quantize(const float* row, int size, const Limits& limits, Block* out) {
  if (limits.accumulator_steps == kBlockSteps) return quantize_in_runs<Format, kBlockSteps>(row, size, limits, out);
  quantize_in_runs<Format, Format::kFine.activations.accumulator_steps>(row, size, limits, out);
}

template <typename Format>
float exponentiate_to_int8(float* scores, int size, float largest_score, Block* out) {
  const Floats top = splat(largest_score);
  const Floats floor = splat(-40);  // 2^-40 is negligible, and its square is not subnormal.
  const int blocks = size / kBlockDepth;
  Floats sum = splat(0);
  for (int block = 0; block < blocks; ++block) {
    float* values = scores + block * kBlockDepth;
    Floats extent[2] = {};
    for (int i = 0; i < kBlockVectors; ++i) {
      const Floats result = rough_power_of_two(maximum(load(values + i * kLanes) - top, floor));
      store(result, values + i * kLanes);
      sum = sum + result;
      Floats& half = extent[half_of(i)];
      half = Format::kHasInt16Sums ? multiply_add(result, result, half) : maximum(result, half);
    }
    out[block].scale = Format::kHasInt16Sums ? larger(sum_of(extent[0]), sum_of(extent[1]))
                                             : largest_of(maximum(extent[0], extent[1]));
  }
  // This is a separate loop, so that the square roots and divisions of neighbouring blocks overlap.
  for (int block = 0; block < blocks; ++block) {
    float& scale = out[block].scale;
    scale = Format::kHasInt16Sums ? square_root(scale) * (1 / Format::kProbabilities.accumulator_norm)
                                  : scale * (1 / Format::kProbabilities.value);
    round_block(scores + block * kBlockDepth, 1 / scale, out[block]);
  }
  return sum_of(sum);
}

template <typename Format>
void quantize_values(const float* values, std::ptrdiff_t stride, std::uint8_t* out) {
  for (int column = 0; column < kPanelColumns; column += kLanes) {
    const auto at = [&](int step, int member) {
      return load(values + (step / kLanes * 4 * kLanes + step % kLanes + member * kLanes) * stride + column);
    };
    Floats largest_value = splat(0);
    Floats squares[2] = {};
    for (int step = 0; step < kBlockSteps; ++step) {
      for (int member = 0; member < 4; ++member) {
        const Floats value = at(step, member);
        largest_value = maximum(largest_value, absolute(value));
        squares[half_of(member)] = multiply_add(value, value, squares[half_of(member)]);
      }
    }
    const Floats by_value = largest_value * splat(1 / Format::kValues.value);
    const Floats by_norm = square_root(maximum(squares[0], squares[1])) * splat(1 / Format::kValues.accumulator_norm);
    const Floats scale = maximum(maximum(by_value, by_norm), splat(kSmallestScale));
    store(scale, reinterpret_cast<float*>(out + kPanelBlockBytes) + column);
    const Floats factor = splat(1) / scale;
    for (int step = 0; step < kBlockSteps; ++step) {
      store_quads(at(step, 0) * factor, at(step, 1) * factor, at(step, 2) * factor, at(step, 3) * factor,
                  out + (step * kPanelColumns + column) * 4);
    }
  }
}

}  // namespace
}  // namespace fluister::cpu
