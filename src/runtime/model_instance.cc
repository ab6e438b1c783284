#include "runtime/model_instance.h"

#include <map>

#include "backends/devices.h"

namespace fluister {

ModelInstance::ModelInstance(const DeviceOptions& options) : device_(open_device(options)) {}

std::unique_lock<std::mutex> ModelInstance::lock() {
  const std::lock_guard next(next_in_line_);
  return std::unique_lock(in_use_);
}

void trace_kernels(std::string_view name, const Graph& graph, const Program& compiled, const Device& device,
                   const ModelOptions& options) {
  if (!options.on_trace) return;
  const std::vector<std::string> kernels = compiled.kernels();
  std::map<std::pair<std::string_view, std::string_view>, int> counts;
  for (std::size_t node = 0; node < kernels.size(); ++node) ++counts[{name_of(graph.nodes[node].op), kernels[node]}];
  for (const auto& [kind, count] : counts) {
    options.on_trace(fmt::format("{}: {} x {} on {}: {}", name, count, kind.first, device.info().name, kind.second));
  }
}

}  // namespace fluister
