#pragma once

#include <vector>

#include "backends/onnx/emitter.h"
#include "backends/onnx/engine.h"

namespace fluister::onnx {

// The range of each value of `graph`, which uses no cache, when the CPU runs it on `inputs` in floats.
Ranges measure_ranges(Engine& engine, const Graph& graph, const std::vector<std::vector<float>>& inputs,
                      const Cancellation* cancellation);

// Like that for the examples of `preparation`, and kept on disk.
Ranges calibrate(Engine& engine, const Graph& graph, const Preparation& preparation);

}  // namespace fluister::onnx
