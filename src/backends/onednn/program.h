#pragma once

#include <memory>

#include "backends/onednn/context.h"

namespace fluister::onednn {

std::unique_ptr<Program> make_program(const Graph& graph, std::shared_ptr<const Weights> weights, Context& context);

}  // namespace fluister::onednn
