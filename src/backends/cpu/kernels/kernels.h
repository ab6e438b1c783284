#pragma once

#include <cstddef>
#include <cstdint>

// The table of functions that one instruction set provides, and the layouts that they share.
//
// Each instruction set has a translation unit of its own, compiled with its flags. Such a unit must not instantiate
// an inline function that has external linkage, std::max included: the linker might keep that copy for every CPU.
namespace fluister {
enum class Half : std::uint16_t;
}  // namespace fluister

namespace fluister::cpu {

// Why 6 x 16: on AVX2 twelve accumulators, two weight vectors and two temporaries fill the 16 registers.
inline constexpr int kTileRows = 6;
inline constexpr int kPanelColumns = 16;

// 8-bit products go through their depth in blocks, and through a block in steps of four values: a quad.
// Step s holds the values 32 * (s / 8) + s % 8 + {0, 8, 16, 24}, an order that vector code makes without shuffles.
inline constexpr int kBlockDepth = 64;
inline constexpr int kBlockSteps = kBlockDepth / 4;
inline constexpr int kPanelBlockBytes = kBlockDepth * kPanelColumns;  // [kBlockSteps][kPanelColumns][4]
inline constexpr int kPanelScaleBytes = kPanelColumns * sizeof(float);
inline constexpr int kRotationSize = 128;

// The only head size that the attention kernels have: one head of a query or key is one block.
inline constexpr int kHeadSize = kBlockDepth;

// Decoding reads each weight once, and the CPU's own prefetcher falls behind while it also computes.
inline constexpr int kPrefetchDistance = 4096;

// One block of one row of activations (signed) or probabilities (unsigned).
struct Block {
  std::uint8_t quads[kBlockSteps][4];
  std::int32_t start[2];  // What the kernel begins each run of steps with, to cancel the weights' offset.
  float scale;            // For activations it is the same along the row.
};

// How far a row is scaled up before it is rounded.
struct Limits {
  float value;
  float pair;              // The absolute sum of either half of a quad.
  float accumulator_norm;  // The Euclidean norm of the first halves of a run of quads, and that of the second halves.
  int accumulator_steps = kBlockSteps;  // The length of such a run: a block, or half of one.
};

// The limits of the two factors of a product.
struct Rounding {
  Limits activations;
  Limits weights;
};

// out = start + rows * panel, for one panel of floats or halves. Each sum runs in order of depth.
struct FloatMatmul {
  const float* rows;
  std::ptrdiff_t row_stride;
  int row_count;
  const void* panel;  // [depth][kPanelColumns], `panel_step` elements apart.
  std::ptrdiff_t panel_step;
  int depth;
  const float* start;  // A bias with a stride of 0, or `out` itself.
  std::ptrdiff_t start_stride;
  float* out;
  std::ptrdiff_t out_stride;
};

// At most kTileRows rows times consecutive panels. Generated code reads this, so every field has 64 bits.
struct Int8Matmul {
  const Block* rows;  // [row_count][blocks]
  std::ptrdiff_t row_count;
  std::ptrdiff_t blocks;
  const std::uint8_t* panels;
  std::ptrdiff_t panel_count;
  const float* bias;  // Or null.
  float* out;
  std::ptrdiff_t out_stride;
  std::ptrdiff_t accumulator_steps = kBlockSteps;  // As in the limits of both factors.
  // A hint: fetch memory from this far after `panels` on, so many bytes for each step. By default, what is read next.
  std::ptrdiff_t prefetch_distance = kPrefetchDistance;
  std::ptrdiff_t prefetch_step = 4 * kPanelColumns;
};

// Sizes are multiples of kBlockDepth, unless a comment says otherwise.
struct Kernels {
  const char* name;
  const char* family;  // Its members give the same bits, and share prepared weights.

  void (*multiply_floats)(const FloatMatmul& product);
  void (*multiply_float16)(const FloatMatmul& product);  // Null where converting halves is slow.
  // Rounds, saturating, and returns whether that lost nothing. `size` is a multiple of kPanelColumns.
  bool (*to_float16)(const float* values, int size, Half* out);
  float (*dot_float16)(const float* first, const Half* second, int size);
  void (*layer_norm)(const float* row, const float* gain, const float* bias, int size, float* out);
  void (*gelu)(float* row, int size);            // `size` is a multiple of kPanelColumns.
  float (*largest)(const float* row, int size);  // Likewise.
  // Replaces each score by 2^((score - largest) * factor), and returns their sum. Likewise.
  float (*exponentiate)(float* scores, int size, float factor);

  Rounding fast_rounding;
  Rounding fine_rounding;      // Where it differs, it has about half the squared error and takes a little longer.
  std::uint8_t weight_offset;  // Added to each byte of a panel of weights or keys.
  int tile_panels;             // How many panels multiply_int8() takes at once.

  // Multiplies each kRotationSize values, or one head's, by a fixed orthogonal matrix. It spreads Whisper's outliers,
  // and leaves dot products as they were.
  void (*rotate)(const float* row, int size, float* out);
  void (*rotate_head)(const float* row, float* out);
  void (*quantize)(const float* row, int size, const Limits& limits, Block* out);
  // Activations times weights or keys. A panel is its blocks, then a scale for each column.
  void (*multiply_int8)(const Int8Matmul& product);

  // Like exponentiate() with a factor of 1, given the largest. The results go to `out`, and `scores` is scratch.
  float (*exponentiate_to_int8)(float* scores, int size, float largest, Block* out);
  // Rounds `values`, [kBlockDepth][kPanelColumns] with a stride, to one signed panel block followed by its scales.
  void (*quantize_values)(const float* values, std::ptrdiff_t stride, std::uint8_t* out);
  // Probabilities times panels made of such blocks. It takes no bias.
  void (*weigh_values)(const Int8Matmul& product);
};

// Each may be called only on a CPU that has its instructions: see instruction_sets.h.
const Kernels& portable_kernels();
const Kernels& avx2_kernels();
const Kernels& avx512_kernels();
const Kernels& avx_vnni_kernels();
const Kernels& avx512_vnni_kernels();
const Kernels& neon_kernels();
const Kernels& neon_dot_kernels();
const Kernels& neon_i8mm_kernels();

}  // namespace fluister::cpu
