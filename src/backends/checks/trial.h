#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/device.h"

namespace fluister {

// A small graph that is compiled on one device, together with the inputs and caches for running it. Tests and
// benchmarks can run it any number of times.
struct Trial {
  // `rows` is the number of live rows of the graph's last node.
  Trial(Device& device, const Graph& graph, int rows);

  const std::vector<float>& run(const Cancellation* cancellation = nullptr);

  std::unique_ptr<Program> program;
  std::vector<float> output;

  // These become the fields of Run with the same names.
  std::vector<float> input;
  std::vector<std::int32_t> tokens, positions, slots, taken;
  std::vector<RowGroup> groups;
  std::unique_ptr<Cache> padding;

  // The storage that `groups` points to.
  std::vector<std::unique_ptr<Cache>> caches;
  std::vector<std::uint8_t> visible;
};

}  // namespace fluister
