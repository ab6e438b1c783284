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

// At each step of a tile, this prefetches one cache line for each panel. The lines are `gap` bytes apart, and then the
// address advances by `advance`. With a gap of zero it prefetches a single line, which leaves more time for loads.
struct Prefetcher {
  std::uintptr_t address;
  std::ptrdiff_t gap;
  std::ptrdiff_t advance;

  template <int Panels>
  void fetch_step() {
    prefetch(address);
    if (gap != 0) {
      FLUISTER_UNROLL
      for (int panel = 1; panel < Panels; ++panel) prefetch(address + panel * gap);
    }
    address += advance;
  }
};

// To match int16_sum_jit.cc bit for bit, a sum is scaled first for its row and then for its column, and neither
// multiplication is fused with an addition.
//
// A `Tile` is a Format (see quantizers.h) with kPanels, the most panels that it takes at once, and this function:
//   template <RowKind, int Rows, int Panels>
//   static void sum(const TileOperands&, Prefetcher&, int32_t (&)[Rows][Panels][16]);
template <typename Tile>
struct TiledMatmuls : Tile {
  static void multiply_int8(const Int8Matmul& arguments) {
    for_each_tile(arguments, [&]<int Rows, int Panels>(std::ptrdiff_t first) {
      const Int8Matmul product = arguments;  // The compiler knows that no store changes a copy.
      const std::ptrdiff_t stride = product.blocks * kPanelBlockBytes + kPanelScaleBytes;
      const std::uint8_t* panels = product.panels + first * stride;
      float* out = product.out + first * kPanelColumns;
      if (product.blocks > 1) {
        for (int row = 0; row < Rows; ++row) prefetch(out + row * product.out_stride, Panels * kPanelColumns);
      }
      const std::ptrdiff_t step = product.prefetch_step;
      Prefetcher prefetcher = {reinterpret_cast<std::uintptr_t>(product.panels) + product.prefetch_distance +
                                   first * (product.blocks * kBlockSteps + 1) * step,
                               Panels * step > kCacheLine ? step : 0, Panels * step};
      std::int32_t sums[Rows][Panels][kPanelColumns];
      Tile::template sum<RowKind::activations>({product.rows, product.blocks, panels, stride, product.blocks},
                                               prefetcher, sums);
      prefetcher.fetch_step<Panels>();  // For the scales.
      Floats scales[Panels];
      Floats biases[Panels];
      FLUISTER_UNROLL
      for (int panel = 0; panel < Panels; ++panel) {
        scales[panel] = scales_before(panels + (panel + 1) * stride);
        biases[panel] = product.bias ? load(product.bias + (first + panel) * kPanelColumns) : splat(0);
      }
      FLUISTER_UNROLL
      for (int row = 0; row < Rows; ++row, out += product.out_stride) {
        const Floats row_scale = splat(product.rows[row * product.blocks].scale);
        FLUISTER_UNROLL
        for (int panel = 0; panel < Panels; ++panel)
          store(load(sums[row][panel]) * row_scale * scales[panel] + biases[panel], out + panel * kPanelColumns);
      }
    });
  }

  static void weigh_values(const Int8Matmul& product) {
    constexpr std::ptrdiff_t kBlockBytes = kPanelBlockBytes + kPanelScaleBytes;
    const std::ptrdiff_t stride = product.blocks * kBlockBytes + product.panel_gap;
    for_each_tile(product, [&]<int Rows, int Panels>(std::ptrdiff_t first) {
      // A head has a single tile of several panels, so each of them is prefetched separately.
      Prefetcher prefetcher = {
          reinterpret_cast<std::uintptr_t>(product.panels) + first * stride + product.prefetch_distance / Panels,
          product.prefetch_step != 0 ? stride : 0, product.prefetch_step};
      Floats totals[Rows][Panels] = {};
      for (std::ptrdiff_t block = 0; block < product.blocks; ++block) {
        const Block* rows = product.rows + block;
        const std::uint8_t* panels = product.panels + first * stride + block * kBlockBytes;
        std::int32_t sums[Rows][Panels][kPanelColumns];
        Tile::template sum<RowKind::probabilities>({rows, product.blocks, panels, stride, 1}, prefetcher, sums);
        prefetcher.fetch_step<Panels>();
        FLUISTER_UNROLL
        for (int panel = 0; panel < Panels; ++panel) {
          FLUISTER_UNROLL
          for (int row = 0; row < Rows; ++row) {
            Floats& total = totals[row][panel];
            total = total + load(sums[row][panel]) * splat(rows[row * product.blocks].scale) *
                                scales_before(panels + panel * stride + kBlockBytes);
          }
        }
      }
      for (int row = 0; row < Rows; ++row) {
        for (int panel = 0; panel < Panels; ++panel)
          store(totals[row][panel], product.out + row * product.out_stride + (first + panel) * kPanelColumns);
      }
    });
  }

 private:
  template <typename Body>
  static void for_each_tile(const Int8Matmul& product, const Body& body) {
    with_constant<kTileRows>(product.row_count, [&]<int Rows>() {
      std::ptrdiff_t panel = 0;
      for (; panel + Tile::kPanels <= product.panel_count; panel += Tile::kPanels) {
        body.template operator()<Rows, Tile::kPanels>(panel);
      }
      if constexpr (Tile::kPanels > 2) {
        for (; panel + 2 <= product.panel_count; panel += 2) body.template operator()<Rows, 2>(panel);
      }
      for (; panel < product.panel_count; ++panel) body.template operator()<Rows, 1>(panel);
    });
  }

  static Floats scales_before(const std::uint8_t* panel_end) {
    return load(reinterpret_cast<const float*>(panel_end - kPanelScaleBytes));
  }
};

// The tile for a CPU that can add a quad's products to 32-bit accumulators. `Dot` is a Format with kPanels and:
//   Sums splat_sums(int32_t), void store_sums(Sums, int32_t*)    the sums of the 16 columns of a panel
//   Step load_step(const uint8_t*)                               one quad of each of those columns
//   template <RowKind> Sums add(Sums, Step, int32_t quad)
template <typename Dot>
struct DotTile : Dot {
  // The sums of a row run on from block to block, so the first block has the start for all of them.
  static void set_starts(Block* blocks, int count, int) {
    if constexpr (Dot::kWeightOffset != 0) {
      typename Dot::Sums sums = Dot::splat_sums(0);
      const auto offsets = static_cast<std::int32_t>(Dot::kWeightOffset * 0x01010101u);
      for (const Block* block = blocks; block != blocks + count; ++block)
        sums = Dot::template add<RowKind::probabilities>(sums, Dot::load_step(block->quads[0]), offsets);
      std::int32_t lanes[kPanelColumns];
      Dot::store_sums(sums, lanes);
      std::int32_t total = 0;
      for (const std::int32_t lane : lanes) total += lane;
      blocks->start[0] = -total;
    }
  }

  template <RowKind Kind, int Rows, int Panels>
  FLUISTER_INLINE static void sum(const TileOperands& operands, Prefetcher& prefetcher,
                                  std::int32_t (&out)[Rows][Panels][kPanelColumns]) {
    constexpr bool kHasStart = Kind == RowKind::activations && Dot::kWeightOffset != 0;
    typename Dot::Sums sums[Rows][Panels];
    FLUISTER_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const std::int32_t start = kHasStart ? operands.rows[row * operands.row_stride].start[0] : 0;
      FLUISTER_UNROLL
      for (int panel = 0; panel < Panels; ++panel) sums[row][panel] = Dot::splat_sums(start);
    }
    const std::uint8_t* panels = operands.panels;
    for (const Block* block = operands.rows; block != operands.rows + operands.blocks; ++block) {
      for (int step = 0; step < kBlockSteps; ++step, panels += 4 * kPanelColumns) {
        typename Dot::Step steps[Panels];
        FLUISTER_UNROLL
        for (int panel = 0; panel < Panels; ++panel)
          steps[panel] = Dot::load_step(panels + panel * operands.panel_stride);
        prefetcher.fetch_step<Panels>();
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
