#include <fmt/core.h>

#include "backends/checks/op_cases.h"
#include "backends/checks/sampler.h"

namespace fluister {
namespace {

using AddOps = std::function<void(GraphBuilder& g, Value input, Sampler& sample)>;

// `depth` is the number of products in the longest sum. The graph has room for more rows than the run uses.
OpCase host_op_case(const char* op, Shape input, int depth, const AddOps& add_ops) {
  const auto prepare = [=](Device& device) {
    Sampler sample;
    GraphBuilder g;
    add_ops(g, g.input({input.rows + 5, input.width}), sample);
    const Graph graph = g.finish();
    std::vector<float> values = sample.values(input.rows * input.width);
    Trial trial(device, graph,
                static_cast<int>(count_results(graph, {.input = values})) / graph.nodes.back().shape.width);
    trial.input = std::move(values);
    return trial;
  };
  return {op, fmt::format("{} x {}", input.rows, input.width), prepare,
          evenly_within(4 * product_error(Precision::float32, depth))};
}

void add_residual_block(GraphBuilder& g, Value x, Sampler& sample) {
  constexpr KernelAxis kSame = {.taps = 3, .padding = 1};
  const Value halved = g.conv2d({x, sample.affine(32, 9 * 3), kSame, {.taps = 3, .stride = 2, .padding = 1}, kRelu});
  g.conv2d({halved, sample.affine(32, 9 * 32), kSame, kSame, kLeakyRelu, halved});
}

void add_1d_convolutions(GraphBuilder& g, Value x, Sampler& sample) {
  const Value strided = g.conv2d({x, sample.affine(80, 5 * 10), {.taps = 5, .stride = 2}, {}, kAbsolute});
  g.conv2d({strided, sample.affine(7, 3 * 80), {.taps = 3, .padding = 2, .dilation = 2}});
}

void add_dense_layers(GraphBuilder& g, Value x, Sampler& sample) {
  const Value grown = g.dense_layer({{x}, sample.norm(50), sample.affine(32, 50), kRelu});
  g.dense_layer({{x, grown}, sample.norm(82), sample.affine(21, 82)});
}

void add_pooled_norm(GraphBuilder& g, Value x, Sampler& sample) { g.pooled_norm({x, 3, sample.norm(60), kLeakyRelu}); }

void add_context_gate(GraphBuilder& g, Value x, Sampler& sample) {
  g.context_gate({g.conv2d({x, sample.affine(20, 50)}), x, 30, sample.affine(25, 50), sample.affine(20, 25)});
}

void add_lstm(GraphBuilder& g, Value x, Sampler& sample) {
  const auto direction = [&] { return Lstm::Direction{sample.affine(256, 60), sample.affine(256, 64).weight}; };
  g.lstm({x, {direction(), direction()}});
}

}  // namespace

std::vector<OpCase> host_op_cases(const Device& device) {
  if (!has_host_ops(device)) return {};
  std::vector<OpCase> cases = {host_op_case("pooled_norm", {101, 60}, 101, add_pooled_norm)};
  for (const int rows : {1, 77}) {
    cases.push_back(host_op_case("conv2d", {rows, 9 * 3}, 288, add_residual_block));
    cases.push_back(host_op_case("conv2d", {2 * rows + 4, 10}, 240, add_1d_convolutions));
    cases.push_back(host_op_case("dense_layer", {rows, 50}, 82, add_dense_layers));
    cases.push_back(host_op_case("context_gate", {rows, 50}, 50, add_context_gate));
    cases.push_back(host_op_case("lstm", {rows, 60}, 124, add_lstm));
  }
  return cases;
}

}  // namespace fluister
