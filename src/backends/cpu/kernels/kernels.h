#pragma once

#include <cstddef>
#include <cstdint>

// The table of kernels that each instruction set provides, and the data layouts that all of them share.
//
// A matmul is computed in tiles. A weight matrix is packed in panels of kPanelColumns output columns, and a tile is up
// to kTileRows input rows times one or a few panels.
//
// Each instruction set has its own translation unit, which is compiled with that set's flags. Such a unit must not
// instantiate an inline function with external linkage, not even std::max. The linker keeps only one copy of such a
// function, and might keep the one with instructions that other CPUs lack.
namespace fluister {
enum class Half : std::uint16_t;
}  // namespace fluister

namespace fluister::cpu {

// A tile is 6 x 16 because on AVX2 its twelve accumulators, two weight vectors and two temporaries fill the 16
// registers.
inline constexpr int kTileRows = 6;
inline constexpr int kPanelColumns = 16;

// An int8 matmul divides its inner dimension (depth) into blocks, and a block into steps of four values, called a quad.
// Step s holds the values at s + {0, 16, 32, 48}, because vector code can produce that order without moving values
// between lanes.
inline constexpr int kBlockDepth = 64;
inline constexpr int kBlockSteps = kBlockDepth / 4;
inline constexpr int kPanelBlockBytes = kBlockDepth * kPanelColumns;  // [kBlockSteps][kPanelColumns][4]
inline constexpr int kPanelScaleBytes = kPanelColumns * sizeof(float);
inline constexpr int kRotationSize = 128;

// The only head size that the attention kernels have: one head of a query or key is one block.
inline constexpr int kHeadSize = kBlockDepth;

// Decoding reads each weight only once, and the hardware prefetcher falls behind while the CPU also computes. So the
// kernels prefetch this many bytes ahead.
inline constexpr int kPrefetchDistance = 4096;

// One block of one row of activations (signed) or probabilities (unsigned).
struct Block {
  std::uint8_t quads[kBlockSteps][4];
  std::int32_t start[2];  // The initial accumulators, which cancel the weights' offset. Each format has its own form.
  float scale;            // For activations, all blocks of a row have the same scale.
};

// Upper limits on a quantized row. They determine its scale: see int8_formats.h.
struct Limits {
  float value;
  float pair;  // On the sum of the magnitudes of the first two values of a quad, and of the last two.
  // On the Euclidean norm of the values that share a 16-bit accumulator: the first two values of each quad in a run of
  // steps, or the last two.
  float accumulator_norm;
  int accumulator_steps = kBlockSteps;  // The number of steps in such a run: a whole block or half of one.
};

// The limits for the two operands of a matmul.
struct Rounding {
  Limits activations;
  Limits weights;
};

// out = start + rows * panels, for panels of float32 or float16 weights. Each sum is accumulated in order of depth.
struct FloatMatmul {
  const float* rows;
  std::ptrdiff_t row_stride;
  int row_count;
  const void* panel;  // [depth][kPanelColumns], `panel_step` elements apart.
  std::ptrdiff_t panel_step;
  int depth;
  const float* start;  // A bias with a stride of 0, `out` itself, or null for zeros.
  std::ptrdiff_t start_stride;
  float* out;
  std::ptrdiff_t out_stride;
  int panel_count = 1;
  std::ptrdiff_t panel_stride = 0;                       // In elements.
  std::ptrdiff_t prefetch_distance = kPrefetchDistance;  // A hint, in bytes after each read of a panel.
};

// An int8 matmul of at most kTileRows rows with consecutive panels. Generated code reads this struct, so every field
// has 64 bits.
struct Int8Matmul {
  const Block* rows;  // [row_count][blocks]
  std::ptrdiff_t row_count;
  std::ptrdiff_t blocks;
  const std::uint8_t* panels;
  std::ptrdiff_t panel_count;
  const float* bias;  // May be null.
  float* out;
  std::ptrdiff_t out_stride;
  std::ptrdiff_t accumulator_steps = kBlockSteps;  // Must match the Limits of both operands.
  // A hint: start prefetching this many bytes after `panels`, and advance by `prefetch_step` bytes for each step. The
  // defaults prefetch what this matmul reads next. A step of zero is for panels that are already in a cache.
  std::ptrdiff_t prefetch_distance = kPrefetchDistance;
  std::ptrdiff_t prefetch_step = 4 * kPanelColumns;
  std::ptrdiff_t panel_gap = 0;  // The bytes to skip after each panel. Only weigh_values() supports a gap.
};

// Sizes are multiples of kBlockDepth, unless a comment says otherwise.
struct Kernels {
  const char* name;
  const char* family;  // The instruction sets of one family give bit-identical results, and share packed weights.

  int float_tile_panels;  // How many panels the next two process in one tile.
  void (*multiply_floats)(const FloatMatmul& product);
  void (*multiply_float16)(const FloatMatmul& product);  // Null if converting float16 is slow.
  // Converts with saturation, and returns whether the conversion was exact. `size` is a multiple of kPanelColumns.
  bool (*to_float16)(const float* values, int size, Half* out);
  float (*dot_float16)(const float* first, const Half* second, int size);
  void (*layer_norm)(const float* row, const float* gain, const float* bias, int size, float* out);
  void (*gelu)(float* row, int size);  // `size` is a multiple of kPanelColumns.
  // out = values * sigmoid(gates), which is SiLU if both are the same row. `size` is a multiple of kPanelColumns.
  void (*apply_gates)(const float* values, const float* gates, int size, float* out);
  // One step of an LSTM, whose four gates have the pre-activations `first` + `second`. It updates `cell` and writes
  // `hidden`.
  void (*step_lstm)(const float* first, const float* second, int units, float* cell, float* hidden);
  // out = bias + the sum of rows[i] * weights[i], where `weights` is [count][size]. A null row is left out.
  void (*weigh_rows)(const float* const* rows, const float* weights, int count, const float* bias, int size,
                     float* out);
  float (*largest)(const float* row, int size);  // `size` is a multiple of kPanelColumns.
  // Replaces each score by 2^((score - largest) * factor), and returns their sum. `size` is a multiple of
  // kPanelColumns.
  float (*exponentiate)(float* scores, int size, float factor);

  Rounding fast_rounding;
  // If it differs from `fast_rounding`, it has about half the squared error and is a little slower.
  Rounding fine_rounding;
  std::uint8_t weight_offset;  // Added to each byte of a panel of weights or keys.
  int tile_panels;             // How many panels multiply_int8() processes in one tile.

  // These multiply each group of kRotationSize values, or the values of one head, by a fixed orthogonal matrix. That
  // spreads Whisper's outliers and preserves dot products.
  void (*rotate)(const float* row, int size, float* out);
  void (*rotate_head)(const float* row, float* out);
  void (*quantize)(const float* row, int size, const Limits& limits, Block* out);
  // Multiplies activations by weights or keys. A panel consists of its blocks, followed by one scale for each column.
  void (*multiply_int8)(const Int8Matmul& product);

  // Like exponentiate() with a factor of 1, but the caller supplies the largest score. The quantized results go to
  // `out`, and `scores` is overwritten.
  float (*exponentiate_to_int8)(float* scores, int size, float largest, Block* out);
  // Quantizes `values`, [kBlockDepth][kPanelColumns] with a row stride, to one signed panel block followed by its
  // scales.
  void (*quantize_values)(const float* values, std::ptrdiff_t stride, std::uint8_t* out);
  // Multiplies attention probabilities by panels of blocks from quantize_values(). It ignores the bias.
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
