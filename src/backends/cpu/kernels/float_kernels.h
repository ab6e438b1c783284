#pragma once

#include "backends/cpu/kernels/simd.h"
#include "base/half.h"
#include "graph/constants.h"

// The float32 kernels, written once for all instruction sets in terms of simd.h.
namespace fluister::cpu {
namespace {

template <typename Element, int Rows, int Panels>
void multiply_float_tile(const FloatMatmul& product, std::ptrdiff_t first_row, std::ptrdiff_t first_panel) {
  const std::ptrdiff_t row_stride = product.row_stride;
  const std::ptrdiff_t panel_step = product.panel_step;
  const std::ptrdiff_t panel_stride = product.panel_stride;
  const std::ptrdiff_t prefetch_distance = product.prefetch_distance;
  const float* rows = product.rows + first_row * row_stride;
  const auto* panels = static_cast<const Element*>(product.panel) + first_panel * panel_stride;
  const auto offset_of = [&](int row, int panel, std::ptrdiff_t stride) {
    return (first_row + row) * stride + (first_panel + panel) * kPanelColumns;
  };
  Floats sums[Rows][Panels];
  FLUISTER_UNROLL
  for (int row = 0; row < Rows; ++row) {
    FLUISTER_UNROLL
    for (int panel = 0; panel < Panels; ++panel)
      sums[row][panel] = product.start ? load(product.start + offset_of(row, panel, product.start_stride)) : splat(0);
  }
  for (const float* end = rows + product.depth; rows != end; ++rows, panels += panel_step) {
    Floats weights[Panels];
    FLUISTER_UNROLL
    for (int panel = 0; panel < Panels; ++panel) {
      prefetch(reinterpret_cast<std::uintptr_t>(panels + panel * panel_stride) + prefetch_distance);
      weights[panel] = load(panels + panel * panel_stride);
    }
    FLUISTER_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Floats value = splat(rows[row * row_stride]);
      FLUISTER_UNROLL
      for (int panel = 0; panel < Panels; ++panel)
        sums[row][panel] = multiply_add(value, weights[panel], sums[row][panel]);
    }
  }
  FLUISTER_UNROLL
  for (int row = 0; row < Rows; ++row) {
    FLUISTER_UNROLL
    for (int panel = 0; panel < Panels; ++panel)
      store(sums[row][panel], product.out + offset_of(row, panel, product.out_stride));
  }
}

template <typename Element, int Panels>
void multiply_all_rows(const FloatMatmul& product, int first_panel) {
  for (int row = 0; row < product.row_count; row += kFloatTileRows) {
    with_constant<kFloatTileRows>(product.row_count - row, [&]<int Rows>() {
      multiply_float_tile<Element, Rows, Panels>(product, row, first_panel);
    });
  }
}

template <typename Element>
void multiply_panels(const FloatMatmul& product) {
  int panel = 0;
  for (; panel + kFloatTilePanels <= product.panel_count; panel += kFloatTilePanels)
    multiply_all_rows<Element, kFloatTilePanels>(product, panel);
  if constexpr (kFloatTilePanels > 2) {
    for (; panel + 2 <= product.panel_count; panel += 2) multiply_all_rows<Element, 2>(product, panel);
  }
  for (; panel < product.panel_count; ++panel) multiply_all_rows<Element, 1>(product, panel);
}

// Accumulates `sum = add(sum, i)` over the vectors of a row. Independent accumulators hide the latency of the
// additions.
template <typename Add>
float sum_over(int size, const Add& add) {
  Floats sums[4] = {};
  for (int i = 0; i < size; i += 4 * kLanes) {
    FLUISTER_UNROLL
    for (int chain = 0; chain < 4; ++chain) sums[chain] = add(sums[chain], i + chain * kLanes);
  }
  return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

inline bool to_float16(const float* values, int size, Half* out) {
  Floats error = splat(0);
  for (int i = 0; i < size; i += kLanes) {
    const Floats value = load(values + i);
    store(maximum(minimum(value, splat(kLargestHalf)), splat(-kLargestHalf)), out + i);
    error = maximum(error, absolute(load(out + i) - value));
  }
  return largest_of(error) == 0;
}

inline float dot_float16(const float* first, const Half* second, int size) {
  return sum_over(size, [&](Floats sum, int i) { return multiply_add(load(first + i), load(second + i), sum); });
}

inline void layer_norm(const float* row, const float* gain, const float* bias, int size, float* out) {
  const Floats mean = splat(sum_over(size, [&](Floats sum, int i) { return sum + load(row + i); }) / size);
  const float squares = sum_over(size, [&](Floats sum, int i) {
    const Floats centred = load(row + i) - mean;
    return multiply_add(centred, centred, sum);
  });
  const Floats factor = splat(1 / square_root(squares / size + kLayerNormEpsilon));
  for (int i = 0; i < size; i += kLanes) {
    store(multiply_add((load(row + i) - mean) * factor, load(gain + i), load(bias + i)), out + i);
  }
}

// GELU(x) = max(x, 0) - |x| Q(|x|), where Q is the tail of the normal distribution. log2(Q) is smooth, so a polynomial
// fits it well: the error is within 1.2e-7.
inline void gelu(float* row, int size) {
  for (int i = 0; i < size; i += kLanes) {
    const Floats x = load(row + i);
    const Floats distance = minimum(absolute(x), splat(6));
    const Floats tail = exact_power_of_two(polynomial(distance, -0.999999352f, -1.15113669f, -0.458969882f,
                                                      -0.0531510384f, 0.00791629923f, -0.000720483692f, 2.766284e-05f));
    store(maximum(splat(0), x) - distance * tail, row + i);
  }
}

// values * sigmoid(gates). The limits keep the result from becoming subnormal.
inline Floats gated(Floats values, Floats gates) {
  const Floats exponent = minimum(maximum(gates * splat(-1.44269504f), splat(-64)), splat(64));
  return values / (splat(1) + exact_power_of_two(exponent));
}

inline void apply_gates(const float* values, const float* gates, int size, float* out) {
  for (int i = 0; i < size; i += kLanes) store(gated(load(values + i), load(gates + i)), out + i);
}

inline void step_lstm(const float* first, const float* second, int units, float* cell, float* hidden) {
  const auto tangent = [](Floats x) { return gated(splat(2), x + x) - splat(1); };
  for (int i = 0; i < units; i += kLanes) {
    const auto gate = [&](int number) { return load(first + number * units + i) + load(second + number * units + i); };
    const Floats sum = gated(load(cell + i), gate(1)) + gated(tangent(gate(2)), gate(0));
    // A cell that only decays would become subnormal, which is slow. This also clears a NaN.
    const Floats state = keep_above(sum, absolute(sum), splat(1e-15f));
    store(state, cell + i);
    store(gated(tangent(state), gate(3)), hidden + i);
  }
}

inline void weigh_rows(const float* const* rows, const float* weights, int count, const float* bias, int size,
                       float* out) {
  constexpr int kChains = 4;
  for (int i = 0; i < size; i += kChains * kLanes) {
    Floats sums[kChains];
    FLUISTER_UNROLL
    for (int chain = 0; chain < kChains; ++chain) sums[chain] = load(bias + i + chain * kLanes);
    for (std::ptrdiff_t row = 0; row < count; ++row) {
      if (rows[row] == nullptr) continue;
      FLUISTER_UNROLL
      for (int chain = 0; chain < kChains; ++chain) {
        const int column = i + chain * kLanes;
        sums[chain] = multiply_add(load(rows[row] + column), load(weights + row * size + column), sums[chain]);
      }
    }
    FLUISTER_UNROLL
    for (int chain = 0; chain < kChains; ++chain) store(sums[chain], out + i + chain * kLanes);
  }
}

inline float largest(const float* row, int size) {
  Floats tops[2] = {load(row), load(row + size - kLanes)};
  for (int i = kLanes; i + kLanes < size; i += 2 * kLanes) {
    tops[0] = maximum(tops[0], load(row + i));
    tops[1] = maximum(tops[1], load(row + i + kLanes));
  }
  return largest_of(maximum(tops[0], tops[1]));
}

inline float exponentiate(float* scores, int size, float factor) {
  const Floats top = splat(largest(scores, size));
  // Results below 2^-64 become exactly zero, because masked slots must get no weight and subnormal numbers are slow.
  const Floats floor = splat(-64);
  Floats sum = splat(0);
  for (int i = 0; i < size; i += kLanes) {
    const Floats exponent = (load(scores + i) - top) * splat(factor);
    const Floats result = keep_above(exact_power_of_two(maximum(exponent, floor)), exponent, floor);
    store(result, scores + i);
    sum = sum + result;
  }
  return sum_of(sum);
}

}  // namespace
}  // namespace fluister::cpu
