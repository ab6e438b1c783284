#include <algorithm>
#include <cstring>

#include "backends/cpu/matrix.h"

namespace fluister::cpu {
namespace {

// Matrices up to this width use the finer quantization. Quantization changes the results of tiny and base several times
// as much as those of small.
constexpr int kWidestFineModel = 512;

class Int8Matrix final : public Matrix {
 public:
  Int8Matrix(const Affine& weights, Loader& loader, std::span<const float> centre)
      : Matrix(*weights.weight),
        kernels_(loader.workers.kernels),
        // Only the logits layer has a centre. It needs no fine rounding, because its top results are recomputed.
        rounding_(std::min(depth(), columns()) <= kWidestFineModel && centre.empty() ? kernels_.fine_rounding
                                                                                     : kernels_.fast_rounding),
        blocks_(round_up(depth(), kRotationSize) / kBlockDepth),
        bias_(weights.bias ? loader.load_vector(weights.bias.get(), panels() * kPanelColumns) : nullptr),
        panels_(loader.obtain<std::uint8_t>(panels() * panel_bytes(),
                                            [&](std::uint8_t* to) { pack(*weights.weight, centre, loader, to); })) {}

  std::size_t prepared_bytes() const override { return blocks_ * sizeof(Block); }

  void prepare(const float* row, std::byte* prepared, Scratch& scratch) const override {
    quantize(row, rounding_.activations, reinterpret_cast<Block*>(prepared), scratch);
  }

  std::string kernel() const override { return std::string(kernels_.name) + ", int8 matmul"; }

  void multiply(const std::byte* prepared, int rows, Range panels, Rows out) const override {
    const int tiles = divide_up(rows, kTileRows);
    // All tiles of rows are multiplied by a few panels, which stay in the L1 cache, before the next panels are read.
    for (int panel = panels.begin; panel < panels.end; panel += kernels_.tile_panels) {
      const int column = panel * kPanelColumns;
      // The first tile of the first panel is busy loading that, so it keeps the default hint. A tile of several panels
      // reads them side by side, which the default hint does not follow.
      const int busy = kernels_.tile_panels == 1 && (tiles == 1 || panel == panels.begin) ? 1 : 0;
      for (int tile = 0; tile < tiles; ++tile) {
        const Range own = Range{0, rows}.part(tile, tiles);
        Int8Matmul product = {
            .rows = reinterpret_cast<const Block*>(prepared) + own.begin * blocks_,
            .row_count = own.size(),
            .blocks = blocks_,
            .panels = panels_ + panel * panel_bytes(),
            .panel_count = std::min(kernels_.tile_panels, panels.end - panel),
            .bias = bias_ ? bias_ + column : nullptr,
            .out = out[own.begin] + column,
            .out_stride = out.stride,
            .accumulator_steps = rounding_.activations.accumulator_steps,
        };
        if (tile >= busy) fetch_next_panels(tile - busy, tiles - busy, product);
        // The panels after the range belong to another thread.
        if (tile >= busy && panel + kernels_.tile_panels >= panels.end && panels.end < this->panels())
          product.prefetch_distance = product.prefetch_step = 0;
        kernels_.multiply_int8(product);
      }
    }
  }

 private:
  std::size_t panel_bytes() const { return static_cast<std::size_t>(blocks_) * kPanelBlockBytes + kPanelScaleBytes; }

  // Each tile prefetches a share of the next panels, so that memory access overlaps with arithmetic.
  void fetch_next_panels(std::ptrdiff_t share, std::ptrdiff_t shares, Int8Matmul& product) const {
    const auto bytes = static_cast<std::ptrdiff_t>(kernels_.tile_panels * panel_bytes());
    product.prefetch_distance = bytes + bytes * share / shares;
    product.prefetch_step = divide_up(product.prefetch_step, shares);
  }

  void pack(const Tensor& weight, std::span<const float> centre, const Loader& loader, std::uint8_t* to) const {
    loader.for_each_panel(weight, centre, [&](int panel, std::span<float> rows, Scratch& scratch) {
      const std::span blocks(scratch.blocks.reserve<Block>(blocks_), blocks_);
      for (int column = 0; column < kPanelColumns; ++column) {
        quantize(&rows[column * depth()], rounding_.weights, blocks.data(), scratch);
        put_column(blocks, kernels_.weight_offset, column, to + panel * panel_bytes());
      }
    });
  }

  void quantize(const float* row, const Limits& limits, Block* out, Scratch& scratch) const {
    kernels_.quantize(rotated(kernels_, row, depth(), scratch).data(), blocks_ * kBlockDepth, limits, out);
  }

  const Kernels& kernels_;
  const Rounding& rounding_;
  int blocks_;
  const float* bias_;
  const std::uint8_t* panels_;
};

}  // namespace

std::unique_ptr<Matrix> pack_int8(const Affine& weights, Loader& loader, std::span<const float> centre) {
  return std::make_unique<Int8Matrix>(weights, loader, centre);
}

std::span<const float> rotated(const Kernels& kernels, const float* row, int depth, Scratch& scratch) {
  const int size = round_up(depth, kRotationSize);
  auto* result = scratch.floats.reserve<float>(size);
  if (size != depth) {
    std::fill(std::copy_n(row, depth, result), result + size, 0.0f);
    row = result;
  }
  kernels.rotate(row, size, result);
  return {result, result + size};
}

void put_column(std::span<const Block> row, std::uint8_t offset, int column, std::uint8_t* panel) {
  // The offset is 0 or 128, and adding either to a byte is the same as XOR.
  const std::uint32_t flips = offset * 0x01010101u;
  std::uint8_t* to = panel + 4 * column;
  for (const Block& block : row) {
    for (const auto& bytes : block.quads) {
      std::uint32_t quad = 0;
      std::memcpy(&quad, bytes, sizeof quad);
      quad ^= flips;
      std::memcpy(to, &quad, sizeof quad);
      to += 4 * kPanelColumns;
    }
  }
  std::memcpy(to, &row.front().scale, sizeof(float));
}

}  // namespace fluister::cpu
