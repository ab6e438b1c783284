#include "backends/cpu/host_graphs.h"

#include <utility>

#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"

namespace fluister {
namespace {

// The weights of such a device do not refer to it, so others like it can use them.
std::unique_ptr<Device> make_host_device() { return make_cpu_device(cpu::choose_kernels(""), Precision::float32, 1); }

}  // namespace

HostGraphs::HostGraphs(std::vector<Graph> graphs) : graphs_(std::make_shared<std::vector<Graph>>(std::move(graphs))) {
  PreparedParts unused;
  weights_ = make_host_device()->load(*graphs_, unused, nullptr);
}

HostGraphs::Runner::Runner(const HostGraphs& graphs) : graphs_(graphs.graphs_), device_(make_host_device()) {
  for (const Graph& graph : *graphs_) programs_.push_back(device_->compile(graph, graphs.weights_));
}

std::vector<float> HostGraphs::Runner::run(std::size_t graph, std::span<const float> input, std::span<float> state) {
  Run run = {.input = input, .state = state};
  std::vector<float> output(count_results((*graphs_)[graph], run));
  run.output = output;
  programs_[graph]->run(run);
  return output;
}

}  // namespace fluister
