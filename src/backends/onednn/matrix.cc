#include "backends/onednn/matrix.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "backends/cpu/matrix.h"

namespace fluister::onednn {
namespace {

using cpu::kPanelColumns;

// Without VNNI, oneDNN adds two int8 products in 16 bits, with saturation. Its manual recommends 7-bit weights to avoid
// that.
constexpr float kLargestWeight = 63;

struct RoundedRow {
  float scale;
  float offset_cancellation;
};

RoundedRow round_row(std::span<const float> values, std::int8_t* out) {
  float largest = 1e-16f;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  const float factor = kLargestWeight / largest;
  int sum = 0;
  for (const float value : values) {
    // This rounds by truncating a positive number, because that vectorizes.
    const int rounded = static_cast<int>(value * factor + 64.5f) - 64;
    *out++ = static_cast<std::int8_t>(rounded);
    sum += rounded;
  }
  return {1 / factor, static_cast<float>(-Primitives::kByteOffset * sum)};
}

}  // namespace

Matrix::Matrix(const Affine& weights, const ConvolutionShape& shape, Primitives& primitives, cpu::Loader& loader,
               std::span<const float> centre)
    : primitives_(primitives), shape_(shape), host_(loader.workers), weight_(weights.weight), centre_(centre) {
  const std::span bias(loader.load_vector(weights.bias.get(), shape.columns), shape.columns);
  bias_ = primitives.engine().borrow(std::as_bytes(bias));
  if (shape.type == Type::u8) load_int8(loader);
}

Matrix::Reordered Matrix::plain_weights() const {
  Engine& engine = primitives_.engine();
  if (shape_.type == Type::u8) return {plain_layout(Type::s8), engine.borrow(plain_int8_)};
  const std::size_t panel_size = std::size_t{kPanelColumns} * weight_->columns();
  const std::size_t bytes = divide_up(weight_->rows(), kPanelColumns) * panel_size * sizeof(float);
  Reordered plain = {plain_layout(Type::f32), engine.allocate(bytes, Pages::large)};
  const Mapped mapped(engine, plain.memory.get(), bytes);
  cpu::read_panels(*weight_, centre_, host_, nullptr, [&](int panel, std::span<float> rows, cpu::Scratch&) {
    std::copy(rows.begin(), rows.end(), mapped.as<float>() + panel * panel_size);
  });
  return plain;
}

void Matrix::load_int8(cpu::Loader& loader) {
  const Tensor& weight = *weight_;
  shape_.depth = round_up(shape_.depth, cpu::kRotationSize);
  const std::size_t rows = round_up(weight.rows(), kPanelColumns);
  const std::size_t vector_bytes = rows * sizeof(float);
  const auto fill = [&](std::byte* part) {
    auto* scales = reinterpret_cast<float*>(part);
    auto* bytes = reinterpret_cast<std::int8_t*>(part + 2 * vector_bytes);
    loader.for_each_panel(weight, centre_, [&](int panel, std::span<float> values, cpu::Scratch& scratch) {
      for (int member = 0; member < kPanelColumns; ++member) {
        const std::size_t row = panel * kPanelColumns + member;
        const float* own = &values[member * weight.columns()];
        const RoundedRow rounded =
            round_row(cpu::rotated(loader.workers.kernels, own, weight.columns(), scratch), bytes + row * shape_.depth);
        scales[row] = rounded.scale;
        scales[rows + row] = rounded.offset_cancellation;
      }
    });
  };
  const std::span part = loader.obtain_part(2 * vector_bytes + rows * shape_.depth, fill).bytes;
  column_scales_ = primitives_.engine().borrow(part.first(vector_bytes));
  offset_cancellation_ = primitives_.engine().borrow(part.subspan(vector_bytes, vector_bytes));
  plain_int8_ = part.subspan(2 * vector_bytes);
}

dnnl::memory::desc Matrix::plain_layout(Type type) const {
  return {{shape_.columns, shape_.depth, shape_.taps}, type, dnnl::memory::format_tag::oiw};
}

Matrix::Reordered Matrix::reorder(const Reordered& source, const dnnl::memory::desc& layout) const {
  Reordered result = {layout, primitives_.engine().allocate(layout.get_size(), Pages::large)};
  primitives_.reorder(source.layout, source.memory.get(), layout, result.memory.get());
  return result;
}

const void* Matrix::weights_for(const Kernel& kernel) const {
  const dnnl::memory::desc layout = kernel.layout_of(DNNL_ARG_WEIGHTS);
  for (const Reordered& known : reordered_) {
    if (known.layout == layout) return known.memory.get();
  }
  return reordered_.emplace_back(reorder(plain_weights(), layout)).memory.get();
}

void Matrix::multiply(const void* input, int rows, float* out) const {
  ConvolutionShape shape = shape_;
  shape.rows = rows;
  Kernel& kernel = primitives_.convolution(shape);
  kernel.run({{DNNL_ARG_SRC, input},
              {DNNL_ARG_WEIGHTS, weights_for(kernel)},
              {DNNL_ARG_BIAS, (shape.type == Type::u8 ? offset_cancellation_ : bias_).get()},
              {DNNL_ARG_DST, out}});
}

}  // namespace fluister::onednn
