#pragma once

#include <functional>
#include <span>

#include "graph/device.h"

// How far a device's results may lie from those of the reference device.
namespace fluister {

// A few roundings of a float.
inline constexpr double kFloatError = 0x1p-22;
inline constexpr double kHalfError = 0x1p-11;

// What a device does to its numbers.
struct Rounding {
  Rounding(Precision of_products) : products(of_products) {}

  Precision products;
  double results = 0;  // As Device::result_error().
  bool may_accumulate_float16 = false;

  bool keeps_floats() const { return results == 0; }
  // The relative error of an op that multiplies no matrices.
  double value_error() const { return keeps_floats() ? kFloatError : results; }
};

Rounding rounding_of(const Device& device);

// The relative error of a product of `depth` terms.
double product_error(Rounding rounding, int depth);

// A result that is not a number has an infinite error.
struct Deviation {
  double error = 0;
  double allowed = 0;

  bool acceptable() const { return error <= allowed; }
};

using Judge = std::function<Deviation(std::span<const float> expected, std::span<const float> found)>;

// The root mean square of the errors, as a share of that of the results.
Judge typically_within(double allowed);

// Like that, but the largest error counts too, for a sixth.
Judge evenly_within(double allowed);

// The result that comes nearest to its own absolute bound, which depends on its expected value and on the largest of
// its row. Without a width, all results are one row.
Judge each_error_within(std::function<double(double expected, double largest)> bound, std::size_t width = 0);

}  // namespace fluister
