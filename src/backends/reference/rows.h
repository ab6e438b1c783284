#pragma once

#include <vector>

namespace fluister::reference {

using Row = std::vector<float>;
using Rows = std::vector<Row>;

// A layer norm without gain or bias.
Row normalized(Row row);

// Computes the op MergeRows.
Rows merged(Rows rows, float highest_cost);

inline double dot(const float* first, const float* second, std::size_t size) {
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += static_cast<double>(first[i]) * second[i];
  return sum;
}

}  // namespace fluister::reference
