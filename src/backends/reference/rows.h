#pragma once

#include <vector>

namespace fluister::reference {

using Row = std::vector<float>;
using Rows = std::vector<Row>;

// A layer norm without gain or bias.
Row normalized(Row row);

// Computes the op MergeRows.
Rows merged(Rows rows, float highest_cost);

}  // namespace fluister::reference
