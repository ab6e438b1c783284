#pragma once

#include <cstring>

#include "backends/cpu/kernels/int8_formats.h"
#include "backends/cpu/kernels/simd.h"

// The int8 matmuls, written once in terms of a small integer tile that each instruction set supplies.
namespace fluister::cpu {
namespace {

// What the rows of a matmul are. Activations are multiplied by weights or keys, and probabilities by values.
enum class RowKind { activations, probabilities };

struct TileOperands {
  const Block* rows;
  std::ptrdiff_t row_stride;  // In blocks.
  const std::uint8_t* panels;
  std::ptrdiff_t panel_stride;  // In bytes.
  std::ptrdiff_t blocks;
};

// A `Tile` is a Format (see quantizers.h) with kPanels, the most panels that it takes at once, and this function:
//   template <RowKind, int Rows, int Panels> static void sum(const TileOperands&, int32_t (&)[Rows][Panels][16]);
template <typename Tile>
struct TiledMatmuls : Tile {
  static void multiply_int8(const Int8Matmul& product) {
    const std::ptrdiff_t stride = product.blocks * kPanelBlockBytes + kPanelScaleBytes;
    for_each_tile(product, [&]<int Rows, int Panels>(std::ptrdiff_t first) {
      const std::uint8_t* panels = product.panels + first * stride;
      std::int32_t sums[Rows][Panels][kPanelColumns];
      Tile::template sum<RowKind::activations>({product.rows, product.blocks, panels, stride, product.blocks}, sums);
      for (int panel = 0; panel < Panels; ++panel) {
        const std::ptrdiff_t column = (first + panel) * kPanelColumns;
        const float* bias = product.bias ? product.bias + column : kZeros;
        for (int row = 0; row < Rows; ++row) {
          scale(sums[row][panel], product.rows[row * product.blocks].scale,
                scales_before(panels + (panel + 1) * stride), bias, product.out + row * product.out_stride + column);
        }
      }
    });
  }

  static void weigh_values(const Int8Matmul& product) {
    constexpr std::ptrdiff_t kBlockBytes = kPanelBlockBytes + kPanelScaleBytes;
    const std::ptrdiff_t stride = product.blocks * kBlockBytes;
    for_each_tile(product, [&]<int Rows, int Panels>(std::ptrdiff_t first) {
      for (std::ptrdiff_t block = 0; block < product.blocks; ++block) {
        const Block* rows = product.rows + block;
        const std::uint8_t* panels = product.panels + first * stride + block * kBlockBytes;
        std::int32_t sums[Rows][Panels][kPanelColumns];
        Tile::template sum<RowKind::probabilities>({rows, product.blocks, panels, stride, 1}, sums);
        for (int panel = 0; panel < Panels; ++panel) {
          for (int row = 0; row < Rows; ++row) {
            float* out = product.out + row * product.out_stride + (first + panel) * kPanelColumns;
            scale(sums[row][panel], rows[row * product.blocks].scale,
                  scales_before(panels + panel * stride + kBlockBytes), block == 0 ? kZeros : out, out);
          }
        }
      }
    });
  }

 private:
  static constexpr float kZeros[kPanelColumns] = {};

  template <typename Body>
  static void for_each_tile(const Int8Matmul& product, const Body& body) {
    with_constant<kTileRows>(product.row_count, [&]<int Rows>() {
      std::ptrdiff_t panel = 0;
      for (; panel + Tile::kPanels <= product.panel_count; panel += Tile::kPanels) {
        body.template operator()<Rows, Tile::kPanels>(panel);
      }
      for (; panel < product.panel_count; ++panel) body.template operator()<Rows, 1>(panel);
    });
  }

  static const float* scales_before(const std::uint8_t* panel_end) {
    return reinterpret_cast<const float*>(panel_end - kPanelScaleBytes);
  }

  // Scales one row of a panel's sums and adds `added`. To match int16_sum_jit.cc bit for bit, the product must be
  // rounded before the addition. A multiply_add() with zero keeps compilers from fusing the two.
  static void scale(const std::int32_t* sums, float row_scale, const float* scales, const float* added, float* out) {
    if constexpr (requires { Tile::scale_at_once; }) {
      Tile::scale_at_once(sums, row_scale, scales, added, out);
    } else {
      for (int i = 0; i < kPanelColumns; i += kLanes) {
        store(multiply_add(load(sums + i) * splat(row_scale), load(scales + i), splat(0)) + load(added + i), out + i);
      }
    }
  }
};

// The tile for a CPU that can add a quad's products to 32-bit accumulators. `Dot` is a Format with kPanels and:
//   Sums splat_sums(int32_t), void store_sums(Sums, int32_t*)    the sums of the 16 columns of a panel
//   Step load_step(const uint8_t*)                               one quad of each of those columns
//   template <RowKind> Sums add(Sums, Step, int32_t quad)
template <typename Dot>
struct DotTile : Dot {
  template <RowKind Kind, int Rows, int Panels>
  static void sum(const TileOperands& operands, std::int32_t (&out)[Rows][Panels][kPanelColumns]) {
    typename Dot::Sums sums[Rows][Panels];
    FLUISTER_UNROLL
    for (int row = 0; row < Rows; ++row) {
      std::int32_t start = 0;
      if constexpr (Kind == RowKind::activations && Dot::kWeightOffset != 0) {
        const Block* blocks = operands.rows + row * operands.row_stride;
        for (const Block* block = blocks; block != blocks + operands.blocks; ++block)
          start += block->start[0] + block->start[1];
      }
      FLUISTER_UNROLL
      for (int panel = 0; panel < Panels; ++panel) sums[row][panel] = Dot::splat_sums(start);
    }
    const std::uint8_t* panels = operands.panels;
    for (const Block* block = operands.rows; block != operands.rows + operands.blocks; ++block) {
      for (int step = 0; step < kBlockSteps; ++step, panels += 4 * kPanelColumns) {
        typename Dot::Step steps[Panels];
        FLUISTER_UNROLL
        for (int panel = 0; panel < Panels; ++panel) {
          prefetch_after(panels + panel * operands.panel_stride);
          steps[panel] = Dot::load_step(panels + panel * operands.panel_stride);
        }
        FLUISTER_UNROLL
        for (int row = 0; row < Rows; ++row) {
          std::int32_t quad = 0;
          std::memcpy(&quad, block[row * operands.row_stride].quads[step], sizeof quad);
          FLUISTER_UNROLL
          for (int panel = 0; panel < Panels; ++panel) {
            sums[row][panel] = Dot::template add<Kind>(sums[row][panel], steps[panel], quad);
          }
        }
      }
    }
    FLUISTER_UNROLL
    for (int row = 0; row < Rows; ++row) {
      FLUISTER_UNROLL
      for (int panel = 0; panel < Panels; ++panel) Dot::store_sums(sums[row][panel], out[row][panel]);
    }
  }
};

}  // namespace
}  // namespace fluister::cpu
