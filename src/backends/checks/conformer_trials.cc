#include "backends/checks/conformer_trials.h"

#include <algorithm>
#include <numeric>

#include "backends/checks/sampler.h"

namespace fluister {
namespace {

Shape shape_of_groups(const std::vector<int>& groups, int width) {
  return {std::accumulate(groups.begin(), groups.end(), 0), width};
}

Trial grouped_trial(Device& device, const Graph& graph, const std::vector<int>& groups, Sampler& sample) {
  const Shape shape = graph.nodes.front().shape;
  Trial trial(device, graph, shape.rows);
  trial.input = sample.values(shape.rows * shape.width);
  for (const int rows : groups) trial.groups.push_back({.rows = rows});
  return trial;
}

}  // namespace

Trial subsample_trial(Device& device, Shape input, int channels) {
  Sampler sample;
  GraphBuilder g;
  Subsample op = {g.input({input.rows + 9, input.width}), sample.affine(channels, Subsample::kTaps)};
  for (int layer = 0; layer < 2; ++layer) {
    op.others.push_back({{sample.tensor(1, Subsample::kTaps * channels, 0.4f), sample.tensor(1, channels, 0.3f)},
                         sample.affine(channels, channels)});
  }
  g.subsample(op);
  Trial trial(device, g.finish(), op.reduced(input.rows));
  trial.input = sample.values(input.rows * input.width);
  return trial;
}

Trial gated_convolution_trial(Device& device, const std::vector<int>& groups, int width, int taps) {
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input(shape_of_groups(groups, width));
  g.gated_convolution(
      {x, g.layer_norm(x, sample.norm(width)), {sample.tensor(1, taps * width), sample.tensor(1, width)}});
  return grouped_trial(device, g.finish(), groups, sample);
}

Trial relative_attention_trial(Device& device, const std::vector<int>& groups, int heads, int head_size) {
  const int width = heads * head_size;
  const int max_rows = std::ranges::max(groups);
  const int positions = heads * (2 * max_rows - 1);
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input(shape_of_groups(groups, width));
  const Value queries = g.layer_norm(x, sample.norm(width));
  const Value values = g.layer_norm(x, sample.norm(width));
  g.relative_attention(
      {queries, {x, values}, {sample.tensor(positions, head_size, 0.5f), sample.tensor(1, positions, 4)}, max_rows});
  return grouped_trial(device, g.finish(), groups, sample);
}

}  // namespace fluister
