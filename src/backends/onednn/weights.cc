#include "backends/onednn/weights.h"

#include <algorithm>

#include "base/overloaded.h"

namespace fluister::onednn {

Type input_type(Precision precision) {
  switch (precision) {
    case Precision::int8:
      return Type::u8;
    case Precision::float16:
      return Type::f16;
    case Precision::bfloat16:
      return Type::bf16;
    case Precision::float32:
      break;
  }
  return Type::f32;
}

Weights::Weights(std::span<const Graph> graphs, Primitives& primitives, cpu::Workers& host, PreparedParts& prepared,
                 const Cancellation* cancellation)
    : primitives_(primitives) {
  cpu::Loader loader = {host, arena_, prepared, cancellation};
  for (const Graph& graph : graphs) {
    const Overloaded load = {
        [&](const Conv1d& op) { add(op, graph[op.input].shape, loader); },
        [&](const Linear& op) { add(op, graph[op.input].shape, loader); },
        [&](const Embed& op) { tables_.add(op, loader); },
        [&](const LayerNorm& op) {
          add_floats(op.gain, loader);
          add_floats(op.bias, loader);
        },
        [](const ConformerOrHostOp auto& op) { refuse(op); },
        [](const OneOf<Input, Attention, Store, TakeRows, AttentionScores, MergeRows> auto&) {
        },  // These have no weights.
    };
    for (const Node& node : graph.nodes) std::visit(load, node.op);
  }
}

void Weights::add_floats(const TensorPointer& tensor, const cpu::Loader& loader) {
  if (floats_.contains(tensor)) return;
  Engine& engine = primitives_.engine();
  const std::size_t width = tensor->columns();
  const std::size_t size = (tensor->rows() + engine.spare_rows(tensor->rows())) * width;
  const DeviceMemory& memory = floats_[tensor] = engine.allocate(size * sizeof(float), Pages::large);
  const Mapped host(engine, memory.get(), size * sizeof(float));
  std::fill_n(host.as<float>(), size, 0.0f);
  loader.for_each_panel(*tensor, [&](int panel, std::span<float> rows, cpu::Scratch&) {
    const std::size_t first = panel * rows.size();
    std::copy_n(rows.begin(), std::min(rows.size(), size - first), host.as<float>() + first);
  });
}

// The convolutions are 2% of the encoder's work, so they stay in float32.
void Weights::add(const Conv1d& op, Shape input, cpu::Loader& loader) {
  if (op.positions) add_floats(op.positions, loader);
  const ConvolutionShape shape = {Type::f32,        primitives_.engine().rounded_rows(input.rows),
                                  input.width,      op.weight->rows(),
                                  kConvolutionTaps, op.stride,
                                  /*gelu=*/true};
  matrices_.try_emplace(op.weight, Affine{op.weight, op.bias}, shape, primitives_, loader);
}

void Weights::add(const Linear& op, Shape input, cpu::Loader& loader) {
  const Type type = input_type(loader.workers.precision);
  std::span<const float> centre;
  if (type != Type::f32 && op.activation == Activation::logits) {
    centre = tables_.add_refiner(op.weight, loader).centre();
  }
  const ConvolutionShape shape = {.type = type,
                                  .rows = primitives_.engine().rounded_rows(input.rows),
                                  .depth = input.width,
                                  .columns = op.weight->rows(),
                                  .gelu = type != Type::u8 && op.activation == Activation::gelu};
  matrices_.try_emplace(op.weight, Affine{op.weight, op.bias}, shape, primitives_, loader, centre);
}

}  // namespace fluister::onednn
