#define FLUISTER_PORTABLE_SIMD

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "backends/cpu/kernels/kernel_table.h"
#include "backends/cpu/kernels/tiled_matmuls.h"

namespace fluister::cpu {
namespace {

// Compilers vectorize 16-bit multiply-adds best, so this tile uses 16-bit accumulators. The limits of Int16SumFormat
// keep those exact.
struct PortableTile : Int16SumFormat {
  static constexpr std::uint8_t kWeightOffset = 0;
  static constexpr int kPanels = 1;
  static constexpr int kStepBytes = 4 * kPanelColumns;
  static constexpr int kVector = 8;
  static constexpr int kRunSteps = kBlockSteps / 2;

  static void set_starts(Block*, int, int) {}

  static void add_run(const std::int16_t* row, const std::int16_t* weights, std::int32_t* sums) {
    std::int16_t lanes[kStepBytes] = {};
    for (int step = 0; step < kRunSteps; ++step, row += kVector, weights += kStepBytes) {
      FLUISTER_UNROLL
      for (int first = 0; first < kStepBytes; first += kVector) {
#pragma omp simd
        for (int i = 0; i < kVector; ++i) lanes[first + i] += weights[first + i] * row[i];
      }
    }
#pragma omp simd
    for (int i = 0; i < kStepBytes; ++i) sums[i] += lanes[i];
  }

  template <RowKind Kind>
  static void add_block(const Block& block, const std::int16_t* weights, std::int32_t* sums) {
    using Byte = std::conditional_t<Kind == RowKind::activations, std::int8_t, std::uint8_t>;
    // Each quad is stored twice, so that it fills a 128-bit vector.
    std::uint32_t quads[kBlockSteps];
    std::memcpy(quads, block.quads, sizeof quads);
    std::uint32_t doubled[2 * kBlockSteps];
    for (int step = 0; step < kBlockSteps; ++step) doubled[2 * step] = doubled[2 * step + 1] = quads[step];
    std::int16_t row[kBlockSteps * kVector];
    std::copy_n(reinterpret_cast<const Byte*>(doubled), std::size(row), row);

    // Accumulating half a block at a time is within the limits of both the fast and the fine rounding.
    add_run(row, weights, sums);
    add_run(row + kRunSteps * kVector, weights + kRunSteps * kStepBytes, sums);
  }

  template <RowKind Kind, int Rows>
  static void sum(const TileOperands& operands, Prefetcher&, std::int32_t (&out)[Rows][1][kPanelColumns]) {
    std::int32_t sums[Rows][kStepBytes] = {};
    for (std::ptrdiff_t block = 0; block < operands.blocks; ++block) {
      const auto* bytes = reinterpret_cast<const std::int8_t*>(operands.panels + block * kPanelBlockBytes);
      std::int16_t weights[kPanelBlockBytes];
      std::copy_n(bytes, kPanelBlockBytes, weights);
      for (int row = 0; row < Rows; ++row) {
        add_block<Kind>(operands.rows[row * operands.row_stride + block], weights, sums[row]);
      }
    }
    for (int row = 0; row < Rows; ++row) {
#pragma omp simd
      for (int column = 0; column < kPanelColumns; ++column) {
        const std::int32_t* quad = sums[row] + 4 * column;
        out[row][0][column] = quad[0] + quad[1] + quad[2] + quad[3];
      }
    }
  }
};

}  // namespace

const Kernels& portable_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<PortableTile>>("portable");
  return kKernels;
}

}  // namespace fluister::cpu
