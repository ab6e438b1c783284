#pragma once

#include <vector>

#include "backends/onnx/emitter.h"
#include "backends/onnx/engine.h"

namespace fluister::onnx {

// Runs `graph` on `inputs` on the CPU in float32, and returns the range of each value. The graph must not use a cache.
Ranges measure_ranges(Engine& engine, const Graph& graph, const std::vector<std::vector<float>>& inputs,
                      const Cancellation* cancellation);

// Like measure_ranges(), for the examples of `preparation`. The result is cached on disk.
Ranges calibrate(Engine& engine, const Graph& graph, const Preparation& preparation);

}  // namespace fluister::onnx
