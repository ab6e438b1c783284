#pragma once

#include <memory>
#include <vector>

#include "backends/cpu/step.h"

namespace fluister::cpu {

// How the cpu device runs a graph.
//
// A step computes one node, or a few nodes that share their input. Most steps are row steps: each result row needs only
// the same row of the steps before it. Norms, matmuls, GELU and residuals are like that. Attention and stores need
// other rows. The graph is divided into stages, each of which is either a sequence of row steps or one step across
// rows. A new stage also starts wherever the set of rows changes, as in a convolution, take_rows or merge_rows. The
// threads wait for each other between stages.
//
// With many rows, as in the encoder, each thread takes a slice of up to 48 rows through all steps of a stage. The
// slice's activations then stay in that core's cache, and the threads need no barrier between steps. A value that no
// later stage reads is "transient", and uses only one slice of memory for each thread.
//
// With few rows, as in a decoder step, the time goes into reading weights. So the steps run one after another, and the
// threads divide the columns of each matmul. Each result is computed in the same way in both cases, so it does not
// depend on the number of threads.
struct Stage {
  std::vector<std::unique_ptr<RowStep>> row_steps;
  std::unique_ptr<Step> across_rows;
};

struct StagedGraph {
  std::vector<Stage> stages;
  std::vector<int> stage_of_node;
};

StagedGraph divide_into_stages(const Graph& graph, const Weights& weights, const Workers& workers);

}  // namespace fluister::cpu
