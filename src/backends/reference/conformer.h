#pragma once

#include <span>

#include "backends/reference/rows.h"
#include "graph/ops.h"

// The definitions of the Conformer's ops.
namespace fluister::reference {

double silu(double x);

Rows subsampled(const Subsample& op, const Rows& input);

// These two take the rows of one group.
Rows convolved(const GatedConvolution& op, std::span<const Row> input, std::span<const Row> gates);
Rows attended(const RelativeAttention& op, std::span<const Row> queries, std::span<const Row> keys,
              std::span<const Row> values);

}  // namespace fluister::reference
