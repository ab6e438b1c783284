#pragma once

// Constants that are part of the definition of the ops.
namespace fluister {

// The head size of an attention op or a KV cache that does not give its own. Every device supports it.
inline constexpr int kDefaultHeadSize = 64;

// The input of layer_norm, of merge_rows and of the logits layer must be a multiple of this wide, because kernels
// process those rows in whole blocks.
inline constexpr int kWidthMultiple = 64;

inline constexpr int kConvolutionTaps = 3;
inline constexpr float kLayerNormEpsilon = 1e-5f;

}  // namespace fluister
