#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/device.h"

namespace fluister {

// The graphs of a small network that always runs on the host's CPU, in float32. The weights are packed once, and any
// number of threads can then run the graphs at the same time, each with a Runner of its own.
class HostGraphs {
 public:
  explicit HostGraphs(std::vector<Graph> graphs);

  // Holds the activations of one thread. It may outlive the HostGraphs.
  class Runner {
   public:
    explicit Runner(const HostGraphs& graphs);

    // Runs the graph with this index on the rows in `input`, and returns the rows of its result. `state` is Run::state.
    std::vector<float> run(std::size_t graph, std::span<const float> input, std::span<float> state = {});

   private:
    std::shared_ptr<const std::vector<Graph>> graphs_;
    std::unique_ptr<Device> device_;
    std::vector<std::unique_ptr<Program>> programs_;
  };

 private:
  std::shared_ptr<const std::vector<Graph>> graphs_;
  std::shared_ptr<const DeviceWeights> weights_;
};

}  // namespace fluister
