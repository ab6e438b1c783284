#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/gpu/control.h"
#include "backends/gpu/plan.h"

namespace fluister::gpu {

// A program's memory.
struct Workspace {
  std::vector<GrowingBuffer*> buffers;  // Of the slots, in the context.
  GrowingBuffer control;
  // For a library's products.
  GrowingBuffer unpacked_weights;
  GrowingBuffer sums;
};

// The rows of each node in one run. Memory and submissions go by the rounded ones, so that runs of about the same size
// have the same commands.
struct RunRows {
  std::vector<int> live;
  std::vector<int> rounded;
};

// Lists the dispatches of one run, cut into submissions that each take a small part of a second.
void list_launches(const Graph& graph, const Plan& plan, const Run& run, const RunRows& rows, const Control& control,
                   const Workspace& memory, std::vector<Launch>& launches);

}  // namespace fluister::gpu
