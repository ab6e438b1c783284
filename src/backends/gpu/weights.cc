#include "backends/gpu/weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/overloaded.h"

namespace fluister::gpu {
namespace {

constexpr std::size_t kQuadBytes = 16;

std::size_t panel_bytes(const Tensor& weight) { return sizeof(float) * PANEL_WORDS(blocks_in(weight.columns())); }

// Quantizes one output column, which is a row of the weight tensor, into a zero-initialized panel.
void pack_column(std::span<const float> values, int column, std::byte* panel) {
  const std::size_t position = column % 4 * 16 + column / 4;
  for (std::size_t first = 0; first < values.size(); first += BLOCK, panel += sizeof(float) * PANEL_BLOCK_WORDS) {
    std::array<float, BLOCK> block{};
    std::copy_n(&values[first], std::min(block.size(), values.size() - first), block.begin());
    float peak = 1e-30f;
    for (const float value : block) peak = std::max(peak, std::fabs(value));

    std::array<std::int8_t, BLOCK> bytes{};
    const float steps = 127 / peak;
    // This rounds by truncating a positive number, because baseline instruction sets can vectorize that.
    std::transform(block.begin(), block.end(), bytes.begin(),
                   [=](float value) { return static_cast<int>(value * steps + 128.5f) - 128; });
    for (std::size_t quad = 0; quad < BLOCK / kQuadBytes; ++quad) {
      std::memcpy(panel + (quad * BLOCK + position) * kQuadBytes, &bytes[quad * kQuadBytes], kQuadBytes);
    }
    reinterpret_cast<float*>(panel)[PANEL_SCALES + column] = peak / 127;
  }
}

}  // namespace

Weights::Weights(std::span<const Graph> graphs, Context& context, PreparedParts& prepared,
                 const Cancellation* cancellation)
    : context_(context) {
  cpu::Loader loader = {context.host, arena_, prepared, cancellation};
  const Overloaded load = {
      [&](const Conv1d& op) {
        add_panels({op.weight, op.bias}, loader);
        if (op.positions) add_floats(op.positions, loader);
      },
      [&](const Linear& op) {
        if (op.needs_floats) return add_float_panels({op.weight, op.bias}, loader);
        const bool refined = op.activation == Activation::logits;
        add_panels({op.weight, op.bias}, loader,
                   refined ? tables_.add_refiner(op.weight, loader).centre() : std::span<const float>());
      },
      [&](const Embed& op) { tables_.add(op, loader); },
      [&](const LayerNorm& op) {
        add_floats(Affine{op.gain, op.bias}, loader);
      },
      [&](const Subsample& op) {
        add_floats(op.first, loader);
        for (const auto& [depthwise, pointwise] : op.others) {
          add_floats(depthwise, loader);
          add_float_panels(pointwise, loader);
        }
      },
      [](const HostOp auto& op) { refuse(op); },
      [&](const GatedConvolution& op) { add_floats(op.weights, loader); },
      [&](const RelativeAttention& op) { add_floats(op.positions, loader); },
      [](const OneOf<Input, Attention, Store, TakeRows, AttentionScores, MergeRows> auto&) {
      },  // These have no weights.
  };
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) std::visit(load, node.op);
  }
}

void Weights::add_panels(const Affine& weights, cpu::Loader& loader, std::span<const float> centre) {
  const Tensor& weight = *weights.weight;
  if (packed_.contains(weights.weight)) return;
  const int panels = blocks_in(weight.rows());
  const std::size_t stride = panel_bytes(weight);
  const float* bias = loader.load_vector(weights.bias.get(), panels * BLOCK);
  PreparedPart& part = loader.obtain_part(panels * stride, [&](std::byte* bytes) {
    std::fill_n(bytes + (panels - 1) * stride, stride, std::byte());
    loader.for_each_panel(weight, centre, [&](int index, std::span<float> rows, cpu::Scratch&) {
      for (int row = 0; row < cpu::kPanelColumns; ++row) {
        const int column = index * cpu::kPanelColumns + row;
        if (column == weight.rows()) break;
        const std::span values = rows.subspan(row * weight.columns(), weight.columns());
        std::byte* panel = bytes + column / BLOCK * stride;
        pack_column(values, column % BLOCK, panel);
        reinterpret_cast<float*>(panel + stride)[column % BLOCK - BLOCK] = bias[column];
      }
    });
  });
  // The part is read only once. If it were mapped, it would stay resident in addition to the GPU's copy.
  part.scattered = true;
  packed_[weights.weight] = part;
}

void Weights::add_float_panels(const Affine& weights, cpu::Loader& loader) {
  const Tensor& weight = *weights.weight;
  if (packed_.contains(weights.weight)) return;
  const int panels = blocks_in(weight.rows());
  const std::size_t stride = blocks_in(weight.columns()) * FLOAT_PANEL_BLOCK_WORDS + BLOCK;
  const float* bias = loader.load_vector(weights.bias.get(), panels * BLOCK);
  packed_[weights.weight] = loader.obtain_part(panels * stride * sizeof(float), [&](std::byte* bytes) {
    std::fill_n(bytes, panels * stride * sizeof(float), std::byte());
    loader.for_each_panel(weight, [&](int index, std::span<float> rows, cpu::Scratch&) {
      for (int row = 0; row < cpu::kPanelColumns; ++row) {
        const int column = index * cpu::kPanelColumns + row;
        float* to = reinterpret_cast<float*>(bytes) + column / BLOCK * stride + column % BLOCK;
        for (int i = 0; i < weight.columns(); ++i) to[i * BLOCK] = rows[row * weight.columns() + i];
        to[stride - BLOCK] = bias[column];
      }
    });
  });
}

void Weights::add_floats(const Affine& weights, cpu::Loader& loader) {
  add_floats(weights.weight, loader);
  add_floats(weights.bias, loader);
}

void Weights::add_floats(const TensorPointer& tensor, cpu::Loader& loader) {
  if (packed_.contains(tensor)) return;
  const std::size_t stride = float_row_bytes(blocks_in(tensor->columns()));
  const int width = tensor->columns();
  packed_[tensor] = loader.obtain_part(tensor->rows() * stride, [&](std::byte* bytes) {
    std::fill_n(bytes, tensor->rows() * stride, std::byte());
    loader.for_each_panel(*tensor, [&](int index, std::span<float> rows, cpu::Scratch&) {
      const int first = index * cpu::kPanelColumns;
      for (int row = first; row < std::min(first + cpu::kPanelColumns, tensor->rows()); ++row) {
        std::memcpy(bytes + row * stride, &rows[(row - first) * width], sizeof(float) * width);
      }
    });
  });
}

std::size_t Weights::bytes_of(const std::vector<TensorPointer>& tensors) const {
  std::size_t bytes = 0;
  for (const TensorPointer& tensor : tensors) bytes += packed_.at(tensor).bytes.size();
  return bytes;
}

std::unique_ptr<Buffer> Weights::upload(const std::vector<TensorPointer>& tensors, std::size_t first,
                                        std::size_t count) const {
  std::unique_ptr<Buffer> buffer = context_.allocate(count, Access::rarely);
  buffer->write(count, [&](std::byte* to) {
    std::size_t start = 0;  // The offset of the current tensor.
    for (const TensorPointer& tensor : tensors) {
      const PreparedPart& part = packed_.at(tensor);
      const std::size_t begin = std::max(first, start);
      const std::size_t end = std::min(first + count, start + part.bytes.size());
      if (begin < end && part.file != nullptr) {
        part.file->read(part.offset + begin - start, {to + (begin - first), end - begin});
      } else if (begin < end) {
        std::memcpy(to + (begin - first), &part.bytes[begin - start], end - begin);
      }
      start += part.bytes.size();
    }
  });
  return buffer;
}

const Matrix& Weights::matrix(const std::vector<TensorPointer>& weights) const {
  if (const auto found = matrices_.find(weights); found != matrices_.end()) return found->second;
  const std::size_t stride = bytes_of({weights.front()}) / blocks_in(weights.front()->rows());
  const std::size_t panels = bytes_of(weights) / stride;
  const std::size_t most = std::max<std::size_t>(context_.largest_matrix / stride, 1);
  Matrix matrix;
  for (std::size_t first = 0; first < panels; first += most) {
    const std::size_t count = std::min(most, panels - first);
    matrix.push_back(
        {upload(weights, first * stride, count * stride), static_cast<int>(first), static_cast<int>(count)});
  }
  return matrices_[weights] = std::move(matrix);
}

const Buffer& Weights::floats(const std::vector<TensorPointer>& tensors) const {
  std::unique_ptr<Buffer>& buffer = floats_[tensors];
  if (!buffer) buffer = upload(tensors, 0, bytes_of(tensors));
  return *buffer;
}

}  // namespace fluister::gpu
