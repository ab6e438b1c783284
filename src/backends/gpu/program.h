#pragma once

#include <memory>

#include "backends/gpu/weights.h"

namespace fluister::gpu {

std::unique_ptr<Program> make_program(const Graph& graph, std::shared_ptr<const Weights> weights, Context& context);

}  // namespace fluister::gpu
