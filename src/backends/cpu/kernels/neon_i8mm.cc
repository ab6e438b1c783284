#include <atomic>

#include "backends/cpu/kernels/kernel_table.h"
#include "backends/cpu/kernels/neon_dots.h"

namespace fluister::cpu {
namespace {

// A tile for the smmla instruction, which multiplies two rows by two columns over two steps. That is twice the work of
// sdot, with the same sums. A panel stores its steps separately, so they are interleaved first. Two steps then take 8
// vector instructions plus 9 for each pair of rows, whereas NeonDot takes 10 for each row.
struct MatrixTile : DotTile<NeonDot> {
  template <RowKind Kind, int Rows, int Panels>
  static void sum(const TileOperands& operands, Prefetcher& prefetcher,
                  std::int32_t (&out)[Rows][Panels][kPanelColumns]) {
    if constexpr (Rows == 1) {
      DotTile<NeonDot>::sum<Kind>(operands, prefetcher, out);
    } else {
      sum_pairs(operands, prefetcher, out);
    }
  }

 private:
  static constexpr int kStepBytes = 4 * kPanelColumns;

  // The sums of two rows by four columns. Each vector has two columns of the upper row, then the same two of the lower
  // row.
  struct Patch {
    int32x4_t left;
    int32x4_t right;
  };
  static constexpr int kPatches = kPanelColumns / 4;

  template <int Rows>
  static void sum_pairs(const TileOperands& operands, Prefetcher& prefetcher,
                        std::int32_t (&out)[Rows][1][kPanelColumns]) {
    constexpr int kPairs = (Rows + 1) / 2;
    Patch sums[kPairs][kPatches] = {};
    const std::uint8_t* panel = operands.panels;
    for (const Block* block = operands.rows; block != operands.rows + operands.blocks; ++block) {
#pragma GCC unroll 1  // Unrolling this loop would run out of registers.
      for (int step = 0; step < kBlockSteps; step += 2, panel += 2 * kStepBytes) {
        int8x16_t pairs[kPairs];
        FLUISTER_UNROLL
        for (int row = 0; row < Rows; row += 2) {
          const int lower = row + 1 < Rows ? row + 1 : row;  // An odd row is paired with itself.
          pairs[row / 2] = vcombine_s8(two_quads(block[row * operands.row_stride], step),
                                       two_quads(block[lower * operands.row_stride], step));
        }
        prefetcher.fetch_step<1>();
        prefetcher.fetch_step<1>();
        add_two_steps(pairs, panel, sums);
      }
    }
    store_rows(sums, out);
  }

  static int8x8_t two_quads(const Block& block, int step) {
    return vld1_s8(reinterpret_cast<const std::int8_t*>(block.quads) + 4 * step);
  }

  template <int Pairs>
  static void add_two_steps(const int8x16_t (&pairs)[Pairs], const std::uint8_t* panel,
                            Patch (&sums)[Pairs][kPatches]) {
    FLUISTER_UNROLL
    for (int patch = 0; patch < kPatches; ++patch) {
      const uint32x4_t first = vreinterpretq_u32_u8(vld1q_u8(panel + 16 * patch));
      const uint32x4_t second = vreinterpretq_u32_u8(vld1q_u8(panel + 16 * patch + kStepBytes));
      const int8x16_t left = vreinterpretq_s8_u32(vzip1q_u32(first, second));
      const int8x16_t right = vreinterpretq_s8_u32(vzip2q_u32(first, second));
      FLUISTER_UNROLL
      for (int pair = 0; pair < Pairs; ++pair) {
        Patch& sum = sums[pair][patch];
        sum.left = vmmlaq_s32(sum.left, pairs[pair], left);
        sum.right = vmmlaq_s32(sum.right, pairs[pair], right);
      }
      // With six rows no registers are left for the next patch's columns, so keep the compiler from loading them early.
      if constexpr (Pairs > 2) std::atomic_signal_fence(std::memory_order_seq_cst);
    }
  }

  template <int Pairs, int Rows>
  static void store_rows(const Patch (&sums)[Pairs][kPatches], std::int32_t (&out)[Rows][1][kPanelColumns]) {
    FLUISTER_UNROLL
    for (int row = 0; row < Rows; ++row) {
      FLUISTER_UNROLL
      for (int patch = 0; patch < kPatches; ++patch) {
        const int64x2_t left = vreinterpretq_s64_s32(sums[row / 2][patch].left);
        const int64x2_t right = vreinterpretq_s64_s32(sums[row / 2][patch].right);
        const int64x2_t columns = row % 2 == 0 ? vzip1q_s64(left, right) : vzip2q_s64(left, right);
        vst1q_s32(out[row][0] + 4 * patch, vreinterpretq_s32_s64(columns));
      }
    }
  }
};

}  // namespace

const Kernels& neon_i8mm_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<MatrixTile>>("neon-i8mm");
  return kKernels;
}

}  // namespace fluister::cpu
