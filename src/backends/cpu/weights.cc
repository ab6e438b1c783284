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
        add_vectors({op.gain, op.bias}, loader);
      },
      [&](const Subsample& op) { add(op, loader); },
      [&](const GatedConvolution& op) { add_vectors(op.weights, loader); },
      [&](const RelativeAttention& op) { add(op, loader); },
      [&](const Conv2d& op) { add_floats(op.weights, loader); },
      [&](const DenseLayer& op) {
        add_vectors(op.norm, loader);
        add_floats(op.weights, loader);
      },
      [&](const PooledNorm& op) { add_vectors(op.norm, loader); },
      [&](const ContextGate& op) {
        add_floats(op.reduce, loader);
        add_floats(op.expand, loader);
      },
      [&](const Lstm& op) {
        for (const Lstm::Direction& direction : op.directions) {
          add_floats(direction.input, loader);
          add_floats({direction.recurrent}, loader);
        }
      },
      [](const OneOf<Input, Attention, Store, TakeRows, AttentionScores, MergeRows> auto&) {
      },  // These have no weights.
  };
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) std::visit(load, node.op);
  }
}

void Weights::add_vectors(const Affine& weights, Loader& loader) {
  for (const auto& tensor : {weights.weight, weights.bias}) {
    if (!vectors_.contains(tensor)) vectors_[tensor] = loader.load_vector(tensor.get(), tensor->columns());
  }
}

void Weights::add_floats(const Affine& weights, Loader& loader) {
  if (!matrices_.contains(weights.weight)) matrices_[weights.weight] = pack_floats(weights, loader);
}

// It stays in float32, because it is little work and its errors would reach every later layer.
void Weights::add(const Subsample& op, Loader& loader) {
  if (matrices_.contains(op.first.weight)) return;
  matrices_[op.first.weight] = pack_floats(op.first, loader);
  for (const auto& [depthwise, pointwise] : op.others) {
    add_vectors(depthwise, loader);
    matrices_[pointwise.weight] = pack_floats(pointwise, loader);
  }
}

// Each tile of queries needs only a few panels of this matrix, which a provider could not use.
void Weights::add(const RelativeAttention& op, Loader& loader) {
  std::unique_ptr<Matrix>& matrix = matrices_[op.positions.weight];
  if (matrix) return;
  matrix =
      loader.workers.precision == Precision::int8 ? pack_int8(op.positions, loader) : pack_floats(op.positions, loader);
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
    matrix = op.needs_floats ? pack_floats(weights, loader) : pack(weights, loader);
  }
}

}  // namespace fluister::cpu
