#include "graph/device.h"

#include "base/overloaded.h"

namespace fluister {

std::optional<std::string> find_unsupported_op(const Graph& graph, const OpSupport& support) {
  using Form = std::optional<std::string>;  // What follows the op's name, if the op is unsupported.
  const auto check_head_size = [&](int size) {
    return size == support.head_size ? Form() : Form(fmt::format(" with a head size of {}", size));
  };
  // There is no catch-all, so that a new op does not count as supported unless someone decides that it is.
  const Overloaded unsupported_form = {
      [&](const Attention& op) { return check_head_size(op.head_size); },
      [&](const Store& op) { return check_head_size(op.head_size); },
      [&](const AttentionScores& op) { return check_head_size(op.head_size); },
      [&](const MergeRows&) { return support.has_merge_rows ? Form() : Form(""); },
      [&](const ConformerOp auto&) { return support.has_conformer_ops ? Form() : Form(""); },
      [&](const HostOp auto&) { return support.has_host_ops ? Form() : Form(""); },
      [&](const Linear& op) {
        return op.activation != Activation::silu || support.has_conformer_ops ? Form() : Form(" with SiLU");
      },
      [](const OneOf<Input, Conv1d, Embed, LayerNorm, TakeRows> auto&) { return Form(); },
  };
  for (const Node& node : graph.nodes) {
    if (const Form form = std::visit(unsupported_form, node.op)) return fmt::format("{}{}", name_of(node.op), *form);
  }
  return std::nullopt;
}

void refuse(const Op& op) { fail(ErrorKind::device, "This device does not support {}.", name_of(op)); }

std::shared_ptr<const DeviceWeights> Device::load(std::span<const Graph> graphs, PreparedParts& prepared,
                                                  const Cancellation* cancellation) {
  for (const Graph& graph : graphs) {
    if (const std::optional<std::string> missing = check(graph)) {
      fail(ErrorKind::device, "{} cannot run this model: it does not support {}. Choose another device.", info().name,
           *missing);
    }
  }
  return load_weights(graphs, prepared, cancellation);
}

bool has_merge_rows(const Device& device) {
  GraphBuilder g;
  g.merge_rows({g.input({1, kWidthMultiple})});
  return !device.check(g.finish());
}

bool has_conformer_ops(const Device& device) {
  const TensorPointer zeros = make_tensor("zeros", 1, kWidthMultiple, std::vector<float>(kWidthMultiple));
  GraphBuilder g;
  const Value x = g.input({1, kWidthMultiple});
  g.gated_convolution({x, x, {zeros, zeros}});
  return !device.check(g.finish());
}

bool has_host_ops(const Device& device) {
  GraphBuilder g;
  g.pooled_norm({g.input({1, 1}), 1});
  return !device.check(g.finish());
}

}  // namespace fluister
