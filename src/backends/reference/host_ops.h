#pragma once

#include <span>

#include "backends/reference/rows.h"
#include "graph/ops.h"

// The definitions of the ops of the VAD and speaker networks.
namespace fluister::reference {

// `residual` is null if the op has none.
Rows compute(const Conv2d& op, const Rows& input, const Rows* residual);
// `inputs` holds the op's inputs side by side.
Rows compute(const DenseLayer& op, Rows inputs);
Rows compute(const PooledNorm& op, const Rows& input);
Rows compute(const ContextGate& op, Rows input, const Rows& context);
Rows compute(const Lstm& op, const Rows& input, std::span<float> state);

}  // namespace fluister::reference
