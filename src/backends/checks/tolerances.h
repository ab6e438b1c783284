#pragma once

#include <functional>
#include <span>

#include "graph/device.h"

// How far a device's results may lie from those of the reference device.
namespace fluister {

// The relative errors of a few float32 roundings, and of one float16 rounding.
inline constexpr double kFloatError = 0x1p-22;
inline constexpr double kHalfError = 0x1p-11;

// The precision at which a device computes, from which the tolerances are derived.
struct Rounding {
  Rounding(Precision of_products) : products(of_products) {}

  Precision products;
  double results = 0;  // As Device::result_error().
  bool may_accumulate_float16 = false;

  bool keeps_floats() const { return results == 0; }
  // The relative error of an op without a matmul.
  double value_error() const { return keeps_floats() ? kFloatError : results; }
};

Rounding rounding_of(const Device& device);

// The relative error of a matmul whose inner dimension is `depth`.
double product_error(Rounding rounding, int depth);

// The measured and the allowed error of a case. A NaN result has an infinite error.
struct Deviation {
  double error = 0;
  double allowed = 0;

  bool acceptable() const { return error <= allowed; }
};

using Judge = std::function<Deviation(std::span<const float> expected, std::span<const float> found)>;

// Bounds the RMS error, relative to the RMS of the expected results.
Judge typically_within(double allowed);

// Bounds the relative RMS error too, and also allows no single error of more than six times that bound.
Judge evenly_within(double allowed);

// Gives each result its own absolute bound, which depends on its expected value and on the maximum of its row. Reports
// the result that comes nearest to its bound. If `width` is 0, all results form one row.
Judge each_error_within(std::function<double(double expected, double largest)> bound, std::size_t width = 0);

}  // namespace fluister
