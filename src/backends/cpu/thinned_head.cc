#include "backends/cpu/thinned_head.h"

#include <algorithm>
#include <cmath>

namespace fluister::cpu {
namespace {

constexpr int kKeyAndValue = 2 * kHeadSize;
// Each round joins one pair for every so many rows. With many small rounds, a uniform range can shrink to one row
// before any other range is touched.
constexpr int kRowsForEachPair = 8;

}  // namespace

ThinnedHead::ThinnedHead(const HeadRows& rows, int most_rows) : numbers_(rows.count * kKeyAndValue) {
  spans_.reset(rows.count);
  if (rows.spans) spans_ = *rows.spans;
  const Rows own = {numbers_.data(), kKeyAndValue};
  for (int row = 0; row < rows.count; ++row) {
    std::copy_n(rows.values[row], kHeadSize, std::copy_n(rows.keys[row], kHeadSize, own[row]));
  }
  std::vector<float> distances;
  std::vector<float> earlier;
  for (int count = rows.count; count > most_rows; count = spans_.rows()) {
    distances.resize(count - 1);
    for (int row = 0; row + 1 < count; ++row) distances[row] = squared_distance(own[row], own[row + 1], kHeadSize);
    spans_.join_closest_pairs(distances, HUGE_VALF, std::min(divide_up(count, kRowsForEachPair), count - most_rows));
    earlier.assign(own[0], own[count]);
    for (int row = 0; row < spans_.rows(); ++row) {
      spans_.average(row, {earlier.data(), kKeyAndValue}, {own[row], kKeyAndValue});
    }
  }
}

HeadRows ThinnedHead::rows() {
  const Rows keys = {numbers_.data(), kKeyAndValue};
  return {.keys = keys, .values = keys.from_column(kHeadSize), .count = spans_.rows(), .spans = &spans_};
}

}  // namespace fluister::cpu
