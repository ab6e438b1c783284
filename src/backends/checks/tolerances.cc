#include "backends/checks/tolerances.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace fluister {
namespace {

double distance(double expected, double found) {
  return std::isfinite(found) ? std::abs(found - expected) : std::numeric_limits<double>::infinity();
}

Judge relative_to_all(double allowed, double weight_of_largest) {
  return [=](std::span<const float> expected, std::span<const float> found) {
    double squares = 0;
    double squared_errors = 0;
    double largest = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double error = distance(expected[i], found[i]);
      squares += std::pow(expected[i], 2);
      squared_errors += error * error;
      largest = std::max(largest, error);
    }
    const auto count = static_cast<double>(expected.size());
    const double error = std::max(std::sqrt(squared_errors / count), weight_of_largest * largest);
    return Deviation{error == 0 ? 0 : error / std::sqrt(squares / count), allowed};
  };
}

}  // namespace

Rounding rounding_of(const Device& device) {
  Rounding rounding = device.info().precision;
  rounding.results = device.result_error();
  rounding.may_accumulate_float16 = device.may_accumulate_float16();
  return rounding;
}

double product_error(Rounding rounding, int depth) {
  const Precision precision = rounding.products;
  // Rounding errors of a sum add up like a random walk.
  if (precision == Precision::float32) return 0x1p-24 * std::sqrt(depth);
  if (precision == Precision::float16 && rounding.may_accumulate_float16) return kHalfError * std::sqrt(depth);
  // Both operands are rounded, each by at most half a unit in the last place.
  if (precision == Precision::float16) return std::max(kHalfError, rounding.results);
  if (precision == Precision::bfloat16) return 0x1p-8;
  // The 32 values of a 16-bit accumulator may have a norm of 160 (see int8_formats.h), and the largest such norm in a
  // row is within 1.5 times the typical one. So a row's values have a standard deviation of at least 18.8 quantization
  // steps. Rounding adds an error of 1 / sqrt(12) of a step to both operands.
  return std::sqrt(2 / 12.0) / 18.8;
}

Judge typically_within(double allowed) { return relative_to_all(allowed, 0); }

Judge evenly_within(double allowed) { return relative_to_all(allowed, 1 / 6.0); }

Judge each_error_within(std::function<double(double, double)> bound, std::size_t width) {
  return [bound = std::move(bound), width](std::span<const float> expected, std::span<const float> found) {
    const std::size_t row = width == 0 ? expected.size() : width;
    double largest = std::ranges::max(expected.first(row));
    Deviation worst = {0, bound(largest, largest)};
    for (std::size_t i = 0; i < expected.size() && std::isfinite(worst.error); ++i) {
      if (i % row == 0) largest = std::ranges::max(expected.subspan(i, row));
      const Deviation own = {distance(expected[i], found[i]), bound(expected[i], largest)};
      const bool nearer = own.error * worst.allowed > worst.error * own.allowed;
      if (nearer || (worst.acceptable() && !own.acceptable())) worst = own;
    }
    return worst;
  };
}

}  // namespace fluister
