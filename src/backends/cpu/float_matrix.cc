#include <algorithm>
#include <cstring>
#include <type_traits>

#include "backends/cpu/matrix.h"
#include "base/half.h"

namespace fluister::cpu {
namespace {

// This much depth, summed over the panels of a tile, stays in the L1 cache while all rows are multiplied by it.
constexpr int kDepthChunk = 256;

template <typename Element>
class FloatMatrix final : public Matrix {
 public:
  FloatMatrix(const Affine& weights, Loader& loader)
      : Matrix(*weights.weight),
        instruction_set_(loader.workers.kernels.name),
        tile_panels_(loader.workers.kernels.float_tile_panels),
        kernel_(std::is_same_v<Element, Half> ? loader.workers.kernels.multiply_float16
                                              : loader.workers.kernels.multiply_floats),
        bias_(loader.load_vector(weights.bias.get(), panels() * kPanelColumns)),
        panels_(
            loader.obtain<Element>(panels() * panel_size(), [&](Element* to) { pack(*weights.weight, loader, to); })) {}

  std::size_t prepared_bytes() const override { return stride_for(depth()) * sizeof(float); }

  void prepare(const float* row, std::byte* prepared, Scratch&) const override {
    std::memcpy(prepared, row, depth() * sizeof(float));
  }

  std::string kernel() const override { return std::string(instruction_set_) + ", float32 matmul"; }

  void multiply(const std::byte* prepared, int rows, Range panels, Rows out) const override {
    // A single tile uses each weight only once, so it is fastest to read the weights sequentially.
    const int chunk = rows <= kTileRows ? depth() : kDepthChunk / tile_panels_;
    for (int panel = panels.begin; panel < panels.end; panel += tile_panels_) {
      const int column = panel * kPanelColumns;
      for (int done = 0; done < depth(); done += chunk) {
        kernel_({
            .rows = reinterpret_cast<const float*>(prepared) + done,
            .row_stride = stride_for(depth()),
            .row_count = rows,
            .panel = panels_ + panel * panel_size() + done * kPanelColumns,
            .panel_step = kPanelColumns,
            .depth = std::min(chunk, depth() - done),
            .start = (done == 0 ? bias_ : out.data) + column,
            .start_stride = done == 0 ? 0 : out.stride,
            .out = out.data + column,
            .out_stride = out.stride,
            .panel_count = std::min(tile_panels_, panels.end - panel),
            .panel_stride = static_cast<std::ptrdiff_t>(panel_size()),
        });
      }
    }
  }

 private:
  std::size_t panel_size() const { return static_cast<std::size_t>(depth()) * kPanelColumns; }

  void pack(const Tensor& weight, const Loader& loader, Element* packed) const {
    loader.for_each_panel(weight, [&](int panel, std::span<float> rows, Scratch& scratch) {
      auto* narrowed = scratch.floats.reserve<Element>(rows.size());
      narrow(loader.workers.kernels, rows, narrowed);
      Element* to = packed + panel * panel_size();
      for (int i = 0; i < depth(); ++i) {
        for (int column = 0; column < kPanelColumns; ++column) *to++ = narrowed[column * depth() + i];
      }
    });
  }

  const char* instruction_set_;
  int tile_panels_;
  void (*kernel_)(const FloatMatmul&);
  const float* bias_;
  const Element* panels_;
};

}  // namespace

std::unique_ptr<Matrix> pack_floats(const Affine& weights, Loader& loader) {
  // At int8, only a few small matrices get here. They stay in float32, because the check for float16
  // reads the tensor, and a start from packed weights should read none.
  const bool may_use_float16 =
      loader.workers.precision == Precision::float32 && loader.workers.kernels.multiply_float16;
  if (may_use_float16 && loader.fits_float16(*weights.weight)) {
    return std::make_unique<FloatMatrix<Half>>(weights, loader);
  }
  return std::make_unique<FloatMatrix<float>>(weights, loader);
}

}  // namespace fluister::cpu
