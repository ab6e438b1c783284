#pragma once

#include <memory>

#include "backends/onnx/engine.h"

namespace fluister::onnx {

std::unique_ptr<Program> make_program(const Graph& graph, Engine& engine);

}  // namespace fluister::onnx
