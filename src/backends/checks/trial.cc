#include "backends/checks/trial.h"

#include <limits>

namespace fluister {

Trial::Trial(Device& device, const Graph& graph, int rows)
    : program(device.load_and_compile(graph)),
      // The output starts as NaN, so that a result that is never written cannot pass.
      output(static_cast<std::size_t>(rows) * graph.nodes.back().shape.width, std::numeric_limits<float>::quiet_NaN()) {
}

const std::vector<float>& Trial::run(const Cancellation* cancellation) {
  program->run({input, tokens, positions, slots, taken, groups, padding.get(), output, cancellation});
  return output;
}

}  // namespace fluister
