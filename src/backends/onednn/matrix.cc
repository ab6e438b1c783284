#include "backends/onednn/matrix.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "backends/cpu/matrix.h"

namespace fluister::onednn {
namespace {

using cpu::kPanelColumns;

// Without VNNI, oneDNN adds two products of bytes in 16 bits, saturating. Its manual's cure is weights of 7 bits.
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
    // Truncating a positive number vectorizes, where rounding does not.
    const int rounded = static_cast<int>(value * factor + 64.5f) - 64;
    *out++ = static_cast<std::int8_t>(rounded);
    sum += rounded;
  }
  return {1 / factor, static_cast<float>(-Primitives::kByteOffset * sum)};
}

}  // namespace

Matrix::Matrix(const Affine& weights, const ConvolutionShape& shape, Primitives& primitives, cpu::Loader& loader,
               std::span<const float> centre)
    : primitives_(primitives), shape_(shape) {
  const std::span bias(loader.load_vector(weights.bias.get(), shape.columns), shape.columns);
  bias_ = primitives.engine().borrow(std::as_bytes(bias));
  shape.type == Type::u8 ? load_bytes(*weights.weight, loader, centre) : load_floats(*weights.weight, loader, centre);
}

void Matrix::load_floats(const Tensor& weight, const cpu::Loader& loader, std::span<const float> centre) {
  const std::size_t panel_size = std::size_t{kPanelColumns} * weight.columns();
  const std::size_t bytes = divide_up(weight.rows(), kPanelColumns) * panel_size * sizeof(float);
  const Reordered plain = {plain_layout(Type::f32), primitives_.engine().allocate(bytes, Pages::large)};
  {
    const Mapped host(primitives_.engine(), plain.memory.get(), bytes);
    loader.for_each_panel(weight, centre, [&](int panel, std::span<float> rows, cpu::Scratch&) {
      std::copy(rows.begin(), rows.end(), host.as<float>() + panel * panel_size);
    });
  }
  reordered_.push_back(reorder(plain, primitives_.convolution(shape_).layout_of(DNNL_ARG_WEIGHTS)));
}

void Matrix::load_bytes(const Tensor& weight, cpu::Loader& loader, std::span<const float> centre) {
  shape_.depth = round_up(shape_.depth, cpu::kRotationSize);
  const std::size_t rows = round_up(weight.rows(), kPanelColumns);
  const std::size_t vector_bytes = rows * sizeof(float);
  const auto fill = [&](std::byte* part) {
    auto* scales = reinterpret_cast<float*>(part);
    auto* bytes = reinterpret_cast<std::int8_t*>(part + 2 * vector_bytes);
    loader.for_each_panel(weight, centre, [&](int panel, std::span<float> values, cpu::Scratch& scratch) {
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
  plain_bytes_ = part.subspan(2 * vector_bytes);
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
  const Reordered source = plain_bytes_.empty()
                               ? reordered_.front()
                               : Reordered{plain_layout(Type::s8), primitives_.engine().borrow(plain_bytes_)};
  return reordered_.emplace_back(reorder(source, layout)).memory.get();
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
