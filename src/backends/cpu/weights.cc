#include "backends/cpu/weights.h"

#include "base/overloaded.h"

namespace fluister::cpu {
namespace {

std::unique_ptr<Matrix> pack(const Affine& weights, Loader& loader, std::span<const float> centre = {}) {
  if (loader.workers.provider) return pack_for_provider(weights, loader, centre);
  return loader.workers.precision == Precision::int8 ? pack_int8(weights, loader, centre)
                                                     : pack_floats(weights, loader);
}

}  // namespace

Weights::Weights(std::span<const Graph> graphs, Workers& workers, PreparedParts& prepared,
                 const Cancellation* cancellation) {
  Loader loader = {workers, arena_, prepared, cancellation};
  const Overloaded load = {
      [&](const Conv1d& op) { add(op, loader); },
      [&](const Linear& op) { add(op, loader); },
      [&](const Embed& op) { tables_.add(op, loader); },
      [&](const LayerNorm& op) {
        for (const auto& tensor : {op.gain, op.bias}) {
          if (!vectors_.contains(tensor)) vectors_[tensor] = loader.load_vector(tensor.get(), tensor->columns());
        }
      },
      [](const OneOf<Input, Attention, Store, TakeRows, AttentionScores, MergeRows> auto&) {
      },  // These have no weights.
  };
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) std::visit(load, node.op);
  }
}

void Weights::add(const Conv1d& op, Loader& loader) {
  if (matrices_.contains(op.weight)) return;
  if (op.positions) tables_.add(op.positions, loader);
  // The first convolution stays in float32. It is little work, and the mel spectrogram has more detail than int8 keeps.
  const bool floats = loader.workers.precision == Precision::int8 && op.stride == 1;
  matrices_[op.weight] = floats ? pack_floats({op.weight, op.bias}, loader) : pack({op.weight, op.bias}, loader);
}

void Weights::add(const Linear& op, Loader& loader) {
  std::unique_ptr<Matrix>& matrix = matrices_[op.weight];
  if (matrix) return;
  const Affine weights = {op.weight, op.bias};
  if (loader.workers.precision == Precision::int8 && op.activation == Activation::logits) {
    matrix = pack(weights, loader, tables_.add_refiner(op.weight, loader).centre());
  } else {
    matrix = pack(weights, loader);
  }
}

}  // namespace fluister::cpu
