#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/gpu/control.h"
#include "backends/gpu/plan.h"

namespace fluister::gpu {

// The buffers that a program uses.
struct Workspace {
  std::vector<GrowingBuffer*> buffers;  // Indexed by Slot::buffer. The context owns them.
  GrowingBuffer control;
  // These two are used only with a matmul library.
  GrowingBuffer unpacked_weights;
  GrowingBuffer sums;
};

// The number of rows of each node in one run. Buffer sizes and submissions depend on the rounded numbers, so that runs
// of similar size have the same commands.
struct RunRows {
  std::vector<int> live;
  std::vector<int> rounded;
};

// Lists the dispatches of one run, and divides them into submissions.
//
// A GPU cannot be interrupted during a submission. Meanwhile the display may freeze and a cancellation has to wait, and
// after 2 s the driver resets the GPU. But every submission also has an overhead. So each dispatch gets an estimated
// cost in multiply-adds, and a new submission starts when the total would exceed a budget:
// Tuning::seconds_of_submission at the speed that the tuner measured. A dispatch that exceeds the budget by itself is
// cut into several, by rows of workgroups.
//
// The drivers keep two submissions in flight, so that the GPU does not idle between them, and check for cancellation
// before each new one. Costs are computed from the rounded numbers of rows. Runs of similar size are therefore cut in
// the same places, and Vulkan can reuse its recorded command buffers for them.
void list_launches(const Graph& graph, const Plan& plan, const Run& run, const RunRows& rows, const Control& control,
                   const Workspace& memory, std::vector<Launch>& launches);

}  // namespace fluister::gpu
